package filter

// Moving walks one condition as it was parsed at two times, and calls visit with both forms of each
// comparison whose time differs. Op is the comparison that must hold, after any negation above it.
func Moving(late, early *Expr, visit func(late, early *Expr, op Op)) {
	var walk func(late, early *Expr, negated bool)
	walk = func(late, early *Expr, negated bool) {
		if early == nil || late.Op != early.Op || len(late.Kids) != len(early.Kids) {
			return
		}
		for i, kid := range late.Kids {
			walk(kid, early.Kids[i], negated != (late.Op == Not))
		}
		if op := late.Op; Eq <= op && op <= Ge && late.Value.Timed && !late.Value.First.Equal(early.Value.First) {
			if negated {
				op = op.Negate()
			}
			visit(late, early, op)
		}
	}
	walk(late, early, false)
}

// Stretch is a visit for [Moving]. It makes late pass whatever it would have at any time between the two.
func Stretch(late, early *Expr, op Op) {
	switch {
	case op == Gt || op == Ge:
		late.Value = early.Value
	case op == Eq:
		late.Value = timeLiteral(early.Value.First, late.Value.Last)
	case op == Ne && late.Op == Ne:
		late.Op = True
	case op == Ne:
		late.Op = False
	}
}
