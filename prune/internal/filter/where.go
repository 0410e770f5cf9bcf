package filter

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A parser stops at its first error: from then on every token is the end.
type parser struct {
	source string
	now    time.Time
	tok    token
	next   int
	depth  int
	err    error

	patternSteps int // of the RLIKE patterns so far
}

// ParseWhere parses a WHERE clause, with or without the word. NOW() is now.
func ParseWhere(source string, now time.Time) (*Expr, error) {
	if len(source) > MaxBytes {
		return nil, fmt.Errorf("is %d bytes long, and the limit is %d", len(source), MaxBytes)
	}
	p := &parser{source: source, now: now.UTC()}
	p.advance()
	p.take("WHERE")
	e := p.or()
	if p.tok.kind != end {
		p.fail(p.tok.offset, "expected AND, OR or the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	return e, nil
}

func (p *parser) advance() {
	if p.err == nil {
		p.tok, p.next, p.err = lex(p.source, p.next)
	}
}

func (p *parser) fail(offset int, format string, args ...any) {
	if p.err == nil {
		p.err = ErrorAt(p.source, offset, format, args...)
	}
	p.tok = token{}
}

// take consumes a keyword or symbol, if it is next.
func (p *parser) take(s string) bool {
	if (p.tok.kind != word && p.tok.kind != symbol) || !strings.EqualFold(p.tok.text, s) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(s string) {
	if !p.take(s) {
		p.fail(p.tok.offset, "expected %q", s)
	}
}

// enter counts one level of nesting, and returns the function that leaves it.
func (p *parser) enter() func() {
	if p.depth++; p.depth > MaxDepth {
		p.fail(p.tok.offset, "nested more than %d deep", MaxDepth)
	}
	return func() { p.depth-- }
}

func (p *parser) or() *Expr  { return p.list(Or, "OR", p.and) }
func (p *parser) and() *Expr { return p.list(And, "AND", p.not) }

func (p *parser) list(op Op, keyword string, item func() *Expr) *Expr {
	kids := []*Expr{item()}
	for p.take(keyword) {
		kids = append(kids, item())
	}
	if len(kids) == 1 {
		return kids[0]
	}
	return &Expr{Op: op, Kids: kids}
}

func not(e *Expr) *Expr { return &Expr{Op: Not, Kids: []*Expr{e}} }

func (p *parser) not() *Expr {
	switch {
	case p.take("NOT"):
		defer p.enter()()
		return not(p.not())
	case !p.opensOperand() && p.take("("):
		defer p.enter()()
		e := p.or()
		p.expect(")")
		return e
	}
	return p.predicate()
}

// opensOperand reports whether a parenthesis is next that holds a value and not a condition, as
// in (NOW() - 1 hour) < ts.
func (p *parser) opensOperand() bool {
	if p.tok.kind != symbol || p.tok.text != "(" {
		return false
	}
	trial := *p
	trial.source = p.source[:min(len(p.source), p.next+256)] // a failed trial must cost little
	trial.source, trial.next = trial.source[p.tok.offset:], p.next-p.tok.offset
	trial.tok.offset = 0
	o := trial.operand()
	return trial.err == nil && o.value.Kind != Bool
}

var comparisons = map[string]Op{"==": Eq, "=": Eq, "!=": Ne, "<>": Ne, "<": Lt, "<=": Le, ">": Gt, ">=": Ge}

func (p *parser) predicate() *Expr {
	left := p.operand()
	if op, ok := comparisons[p.tok.text]; ok && p.tok.kind == symbol {
		p.advance()
		return p.compare(left, op, p.operand())
	}
	if p.take("IS") {
		negated := p.take("NOT")
		p.expect("NULL")
		e := &Expr{Op: IsNull, Column: left.column, Part: left.part, Offset: left.offset}
		if left.column == "" {
			e = constant(left.value.Kind == NullValue)
		}
		if negated {
			return not(e)
		}
		return e
	}
	if p.take("NOT") {
		return not(p.membership(left))
	}
	if left.column == "" && left.value.Kind == Bool {
		return constant(left.value.Text == "true")
	}
	if left.column != "" && (p.tok.kind == end || slices.Contains([]string{"AND", "OR", ")"}, strings.ToUpper(p.tok.text))) {
		p.fail(p.tok.offset, `expected ==, or another test: a column alone is none, so write %.40s == true, or compare it with a value`, left.column)
	}
	return p.membership(left)
}

// membership parses what may follow NOT: IN, BETWEEN, LIKE or RLIKE.
func (p *parser) membership(left operand) *Expr {
	switch {
	case p.take("IN"):
		p.expect("(")
		e := p.list(Or, ",", func() *Expr { return p.compare(left, Eq, p.operand()) })
		p.expect(")")
		return e
	case p.take("BETWEEN"):
		low := p.compare(left, Ge, p.operand())
		p.expect("AND")
		return &Expr{Op: And, Kids: []*Expr{low, p.compare(left, Le, p.operand())}}
	case p.take("LIKE"):
		return p.patterns(left, "LIKE")
	case p.take("RLIKE"):
		return p.patterns(left, "RLIKE")
	}
	p.fail(p.tok.offset, `expected ==, !=, <, <=, >, >=, IN, LIKE, RLIKE, BETWEEN or IS NULL, as in region == "eu"`)
	return &Expr{}
}

// patterns parses one pattern, or a list of which any may match.
func (p *parser) patterns(left operand, keyword string) *Expr {
	if !p.take("(") {
		return p.pattern(left, keyword)
	}
	e := p.list(Or, ",", func() *Expr { return p.pattern(left, keyword) })
	p.expect(")")
	return e
}

func (p *parser) pattern(left operand, keyword string) *Expr {
	pattern := p.tok
	if pattern.kind != text || left.part != "" || left.column == "" {
		p.fail(pattern.offset, `%s takes a column and a pattern in quotes, as in region LIKE "eu-*" or region RLIKE "eu-.*"`, keyword)
	}
	p.advance()
	e := &Expr{Op: Like, Column: left.column, Value: Literal{Text: pattern.text}, Offset: left.offset, Keyword: keyword}
	if keyword == "LIKE" {
		e.Pattern = p.compileLike(pattern)
	} else {
		e.Pattern = p.compileRLike(pattern)
	}
	return e
}

func constant(b bool) *Expr {
	if b {
		return &Expr{Op: True}
	}
	return &Expr{Op: False}
}

func (p *parser) compare(left operand, op Op, right operand) *Expr {
	if left.column != "" && right.column != "" {
		p.fail(right.offset, "one side must be a literal: text goes in quotes, as in %.40q", right.column)
	}
	if right.column != "" {
		left, op, right = right, op.mirror(), left
	}
	a, b := left.value, right.value
	switch {
	case a.Kind == NullValue || b.Kind == NullValue:
		p.fail(right.offset, "a comparison with NULL is never true: write IS NULL or IS NOT NULL")
	case left.part != "" && b.Kind != Numeric:
		p.fail(right.offset, "the %s of a time is a number, and takes no quotes", left.part)
	case left.column != "":
		return &Expr{Op: op, Column: left.column, Part: left.part, Value: b, Offset: right.offset}
	case a.Timed && b.Timed:
		return constant(op.Holds(a.First.Compare(b.First)))
	case a.Kind != b.Kind:
		p.fail(left.offset, "cannot compare two literals of different types; a column's name goes bare or in backticks")
	case a.Kind == Numeric:
		return constant(op.Holds(a.Number.Compare(b.Number)))
	case a.Kind == String:
		// In SQL "region" = 'eu' names a column. Folding it would silently select nothing.
		p.fail(left.offset, "both sides are text; a column's name goes bare or in backticks")
	}
	return constant(op.Holds(strings.Compare(a.Text, b.Text)))
}
