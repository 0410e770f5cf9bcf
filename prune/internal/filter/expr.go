// Package filter parses the two filter languages, a WHERE clause and Query DSL, into one tree.
package filter

import (
	"cmp"
	"math/big"
	"regexp"
	"strconv"
	"time"

	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// Limits far above what people write. They bound the parsers' time and stack.
const (
	MaxBytes = 1 << 20
	MaxDepth = 100
)

// An Op says what an Expr is.
type Op uint8

// The kinds of Expr.
const (
	Unknown Op = iota // may be true or false
	True
	False
	And
	Or
	Not
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	Like // LIKE or RLIKE
	IsNull
)

// Negate returns the comparison that holds when op does not.
func (op Op) Negate() Op { return [...]Op{Eq: Ne, Ne: Eq, Lt: Ge, Le: Gt, Gt: Le, Ge: Lt}[op] }

// mirror returns the comparison with its sides swapped.
func (op Op) mirror() Op { return [...]Op{Eq: Eq, Ne: Ne, Lt: Gt, Le: Ge, Gt: Lt, Ge: Le}[op] }

// Holds reports whether a comparison is true of sides whose order is negative, zero or positive.
func (op Op) Holds(order int) bool {
	switch op {
	case Eq:
		return order == 0
	case Ne:
		return order != 0
	case Lt:
		return order < 0
	case Le:
		return order <= 0
	case Gt:
		return order > 0
	default:
		return order >= 0
	}
}

func (op Op) String() string {
	return [...]string{Eq: "==", Ne: "!=", Lt: "<", Le: "<=", Gt: ">", Ge: ">=", Like: "LIKE", IsNull: "IS NULL"}[op]
}

// An Expr is a condition. A comparison has its column on the left and a Literal on the right.
type Expr struct {
	Op      Op
	Kids    []*Expr // of And, Or and Not
	Column  string
	Part    string // such as "year", if only that part of the column's time is compared
	Value   Literal
	Offset  int  // in a WHERE clause, in bytes
	Implied bool // it is a test for null that nobody wrote

	// A Like has the Keyword that it was written with, and a Pattern for the whole value.
	Keyword string
	Pattern *regexp.Regexp
}

// A Kind is the type of a Literal.
type Kind uint8

// The types of Literal.
const (
	String Kind = iota
	Numeric
	Time
	Bool
	NullValue
)

// A Literal is a constant.
type Literal struct {
	Kind   Kind
	Text   string
	Number Number

	// A Time, or a String that reads as one, is Timed, and stands for the instants from First to
	// Last. They differ only where Query DSL rounds.
	Timed       bool
	First, Last time.Time
	// Date is set if a String is spelled as a folder's date may be.
	Date timeline.Date
}

// StringLiteral returns the literal for a text, which may read as a time.
func StringLiteral(s string) Literal {
	l := Literal{Text: s}
	l.Date, _ = timeline.ParseDate(s)
	if l.First, _, l.Timed = timeline.ParseTime(s, time.UTC); !l.Timed && l.Date.Unit != 0 {
		l.First, l.Timed = l.Date.Start(), true
	}
	if l.Last = l.First; l.Date.Unit == timeline.Month {
		l.Last = l.First.AddDate(0, 1, 0).Add(-time.Microsecond)
	}
	return l
}

func timeLiteral(first, last time.Time) Literal {
	return Literal{Kind: Time, Text: first.UTC().Format(time.RFC3339Nano), Timed: true, First: first, Last: last}
}

func (l Literal) String() string {
	if l.Kind == String || l.Kind == Time {
		return strconv.Quote(l.Text)
	}
	return l.Text
}

// A Number is an exact decimal.
type Number struct {
	small int64
	large *big.Rat // nil if small is the value
}

var decimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)

// ParseNumber reads a decimal of at most 1,024 characters, which is as long as a key can be.
func ParseNumber(s string) (Number, bool) {
	if n, ok := timeline.Digits(s); ok {
		return Int(int64(n)), true
	}
	if len(s) > 1024 || !decimal.MatchString(s) {
		return Number{}, false
	}
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return Int(n), true
	}
	r, ok := new(big.Rat).SetString(s)
	return Number{large: r}, ok
}

// Int returns n as a Number.
func Int(n int64) Number { return Number{small: n} }

func (n Number) rat() *big.Rat {
	if n.large != nil {
		return n.large
	}
	return big.NewRat(n.small, 1)
}

// Compare returns -1, 0 or 1 as n is less than, equal to or more than m.
func (n Number) Compare(m Number) int {
	if n.large == nil && m.large == nil {
		return cmp.Compare(n.small, m.small)
	}
	return n.rat().Cmp(m.rat())
}

// Epoch reads n as a count of units since 1970. It fails if that is no whole number of
// nanoseconds, or too far from 1970 to hold.
func (n Number) Epoch(unit time.Duration) (time.Time, bool) {
	r := new(big.Rat).Mul(n.rat(), big.NewRat(int64(unit), 1))
	if !r.IsInt() || !r.Num().IsInt64() {
		return time.Time{}, false
	}
	return time.Unix(0, r.Num().Int64()).UTC(), true
}
