package filter

import "slices"

// mostSteps bounds the work of Implies, which two long lists would make quadratic.
const mostSteps = 10_000_000

// Implies reports whether it is plain that whatever passes a passes b.
func Implies(a, b *Expr) bool {
	steps := 0
	var implies func(a, b *Expr) bool
	implies = func(a, b *Expr) bool {
		switch steps++; {
		case b.Op == True, a.Op == False, same(a, b):
			return true
		case steps > mostSteps:
			return false
		case b.Op == And:
			return !slices.ContainsFunc(b.Kids, func(kid *Expr) bool { return !implies(a, kid) })
		case a.Op == Or:
			return !slices.ContainsFunc(a.Kids, func(kid *Expr) bool { return !implies(kid, b) })
		}
		return a.Op == And && slices.ContainsFunc(a.Kids, func(kid *Expr) bool { return implies(kid, b) }) ||
			b.Op == Or && slices.ContainsFunc(b.Kids, func(kid *Expr) bool { return implies(a, kid) }) || tighter(a, b)
	}
	return implies(a, b)
}

func same(a, b *Expr) bool {
	x, y := a.Value, b.Value
	return a.Op == b.Op && a.Column == b.Column && a.Part == b.Part && a.Keyword == b.Keyword &&
		x.Kind == y.Kind && x.Text == y.Text && x.First.Equal(y.First) && x.Last.Equal(y.Last) &&
		(a.Pattern == nil) == (b.Pattern == nil) && (a.Pattern == nil || a.Pattern.String() == b.Pattern.String()) && slices.EqualFunc(a.Kids, b.Kids, same)
}

// tighter is Implies for two comparisons of one column with numbers, or with times of one form.
func tighter(a, b *Expr) bool {
	x, y := a.Value, b.Value
	if a.Op < Eq || a.Op > Ge || b.Op < Eq || b.Op > Ge || a.Column != b.Column || a.Part != b.Part || x.Kind != y.Kind {
		return false
	}
	var order int
	switch {
	case x.Kind == Numeric:
		order = x.Number.Compare(y.Number)
	case x.Timed && y.Timed && x.First.Equal(x.Last) && y.First.Equal(y.Last) && (x.Kind == Time || len(x.Text) == len(y.Text)):
		order = x.First.Compare(y.First)
	default:
		return false
	}
	switch a.Op {
	case Eq:
		return b.Op.Holds(order)
	case Gt, Ge:
		return (b.Op == Gt || b.Op == Ge) && (order > 0 || order == 0 && (a.Op == Gt || b.Op == Ge))
	case Lt, Le:
		return (b.Op == Lt || b.Op == Le) && (order < 0 || order == 0 && (a.Op == Lt || b.Op == Le))
	default:
		return false
	}
}
