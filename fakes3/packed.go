package fakes3

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// A packed is objects in key order. Each is written as how much of the start and of the end of
// the key before it shares, what lies between, and its details. The first of a block shares nothing.
type packed struct {
	n, bytes int
	blocks   [][]byte // parts of larger chunks
	free     []byte   // the rest of the last chunk
	open     []byte   // the last block, until it is full
	last     []byte
}

// A block of 16 keeps the cost of its whole first key near 10 bytes an object, and that of
// finding one near 8 steps.
const (
	blockSize = 16
	chunkSize = 256 << 10
)

// add ignores a key that it has just had.
func (p *packed) add(key []byte, d details) {
	if bytes.Equal(key, p.last) {
		return
	}
	head, tail := 0, 0
	if shared := min(len(key), len(p.last)); p.n%blockSize > 0 {
		for head < shared && key[head] == p.last[head] {
			head++
		}
		for head+tail < shared && key[len(key)-1-tail] == p.last[len(p.last)-1-tail] {
			tail++
		}
	}
	p.open = binary.AppendUvarint(binary.AppendUvarint(p.open, uint64(head)), uint64(tail))
	p.open = appendField(appendField(p.open, key[head:len(key)-tail]), d)
	if p.n, p.last = p.n+1, append(p.last[:0], key...); p.n%blockSize > 0 {
		return
	}
	if len(p.free) < len(p.open) {
		p.free = make([]byte, max(chunkSize, len(p.open)))
	}
	n := copy(p.free, p.open)
	p.bytes += n
	p.blocks, p.free, p.open = append(p.blocks, p.free[:n]), p.free[n:], p.open[:0]
}

func (p *packed) block(i int) []byte {
	if i /= blockSize; i < len(p.blocks) {
		return p.blocks[i]
	}
	return p.open
}

// cutRecord splits the first object off a block.
func cutRecord(block []byte) (head, tail int, middle []byte, d details, rest []byte) {
	h, n := binary.Uvarint(block)
	t, m := binary.Uvarint(block[n:])
	middle, rest = cutField(block[n+m:])
	d, rest = cutField(rest)
	return int(h), int(t), middle, d, rest
}

func (p *packed) appendKey(dst []byte, i int) ([]byte, int64) {
	start, block := len(dst), p.block(i)
	for range i%blockSize + 1 {
		head, tail, middle, _, rest := cutRecord(block)
		dst, block = slices.Replace(dst, start+head, len(dst)-tail, middle...), rest
	}
	return dst, 0
}

func (p *packed) details(i int) (d details) {
	block := p.block(i)
	for range i%blockSize + 1 {
		_, _, _, d, block = cutRecord(block)
	}
	return d
}

// A reader goes through a packed once, and lets go of what it has read.
type reader struct {
	from       *packed
	rank, next int
	key, rest  []byte
	details    details
}

func (r *reader) advance() bool {
	if r.next == r.from.n {
		return false
	}
	if r.next%blockSize == 0 {
		if r.key, r.rest = r.key[:0], r.from.block(r.next); r.next > 0 {
			r.from.blocks[r.next/blockSize-1] = nil
		}
	}
	head, tail, middle, d, rest := cutRecord(r.rest)
	r.key, r.details, r.rest = slices.Replace(r.key, head, len(r.key)-tail, middle...), d, rest
	r.next++
	return true
}

// merge returns the objects of all the runs. Of two with one key, it keeps the later run's.
func merge(runs []*packed) *packed {
	var queue []*reader // the next to be read is the last; the runs are too few to need a heap
	enqueue := func(r *reader) {
		if r.advance() {
			i, _ := slices.BinarySearchFunc(queue, r, func(x, y *reader) int { return cmp.Or(bytes.Compare(y.key, x.key), x.rank-y.rank) })
			queue = slices.Insert(queue, i, r)
		}
	}
	for i, run := range runs {
		enqueue(&reader{from: run, rank: i})
	}
	all := new(packed)
	for len(queue) > 0 {
		r := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		all.add(r.key, r.details)
		enqueue(r)
	}
	return all
}
