package match

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// mergeEffort bounds the nodes that merging may visit, for each node of the program. Lists of names
// take two or three. Some patterns would multiply out, and what is left of those stays apart.
const mergeEffort = 16

// A merger lets patterns share nodes for as long as they agree, as the words of a trie do. A path
// then keeps few threads alive, however many patterns there are.
type merger struct {
	*program
	effort int
	merged map[string]int32 // by the nodes that it stands for
}

// merge returns a node that matches what any of ways does.
func (m *merger) merge(ways []int32) int32 {
	if len(ways) == 1 || m.effort <= 0 {
		return m.either(ways...)
	}
	heads := m.heads(ways)
	var name []byte
	for _, i := range heads {
		name = binary.LittleEndian.AppendUint32(name, uint32(i))
	}
	if done, ok := m.merged[string(name)]; ok {
		return done
	}
	order := func(a, b int32) int {
		x, y := m.nodes[a], m.nodes[b]
		return cmp.Or(cmp.Compare(x.op, y.op), cmp.Compare(x.lo, y.lo), cmp.Compare(x.hi, y.hi))
	}
	slices.SortStableFunc(heads, order)
	var distinct []int32
	for len(heads) > 0 {
		n := 1
		for n < len(heads) && order(heads[0], heads[n]) == 0 {
			n++
		}
		distinct, heads = append(distinct, m.share(heads[:n])), heads[n:]
	}
	m.merged[string(name)] = m.either(distinct...)
	return m.merged[string(name)]
}

// heads returns, in order, the nodes other than forks that ways lead to without a byte.
func (m *merger) heads(ways []int32) (heads []int32) {
	seen := map[int32]bool{}
	for stack := slices.Clone(ways); len(stack) > 0; m.effort-- {
		i := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; seen[i] {
			continue
		}
		if seen[i] = true; m.nodes[i].op == opFork {
			stack = append(stack, m.nodes[i].next, m.nodes[i].arg)
		} else {
			heads = append(heads, i)
		}
	}
	slices.Sort(heads)
	return heads
}

// share returns one node for several that take the same bytes.
func (m *merger) share(alike []int32) int32 {
	shared := m.nodes[alike[0]]
	if len(alike) == 1 || shared.op != opByte && shared.op != opStar && shared.op != opDeep {
		return alike[0] // of those that match here only the first counts, and its nodes come first
	}
	next := make([]int32, len(alike))
	for i, n := range alike {
		next[i] = m.nodes[n].next
		if m.nodes[n].choice != shared.choice {
			shared.choice = wild
		}
	}
	shared.next = m.merge(next)
	return m.add(shared)
}
