package match

// A path is mostly told from a list of exclusions by its two ends: it does not begin its name as the one kind
// does, nor end it as the other. Then the bytes between need no look.

// rulesOut reports whether no name that ends in last leads from s to a match. It says false until s has been
// asked so often that finding out has been paid for.
func (d *dfa) rulesOut(s *state, last byte) bool {
	if s.ends == nil {
		if s.asked++; s.asked < len(d.nodes) {
			return false
		}
		s.ends = d.endsOf(s)
		d.spent += len(s.ends)
	}
	return !s.ends[last]
}

func (d *dfa) endsOf(s *state) (ends *[256]bool) {
	d.beginSet()
	for _, i := range s.threads {
		d.reach(i)
	}
	for k := 0; k < len(d.reached); k++ { //nolint:intrange // it grows, to all that a name can lead to
		if n := d.nodes[d.reached[k]]; n.op == opByte && (n.lo != '/' || n.hi != '/') {
			d.reach(n.next)
		}
	}
	known := map[int32]bool{}
	var accepts func(i int32) bool // with no further byte
	accepts = func(i int32) bool {
		is, ok := known[i]
		if n := d.nodes[i]; !ok {
			is = n.op == opAccept || n.op == opRest || n.op == opFork && accepts(n.arg) || n.op != opByte && n.op != opFail && accepts(n.next)
			known[i] = is
		}
		return is
	}
	ends = new([256]bool)
	for _, i := range d.reached {
		n := d.nodes[i]
		if n.op != opByte {
			n.lo, n.hi, n.next = 0, 255, i
		}
		for b := int(n.lo); n.op != opAccept && b <= int(n.hi) && accepts(n.next); b++ {
			ends[b] = true
		}
	}
	return ends
}
