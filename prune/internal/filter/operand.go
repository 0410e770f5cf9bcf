package filter

import (
	"strconv"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/timeline"
)

// An operand is a column, a part of a column's time, or a value. Constants are folded as they are read.
type operand struct {
	column, part string
	value        Literal
	offset       int
}

func (p *parser) operand() operand {
	defer p.enter()()
	o := p.primary()
	for p.take("::") {
		if !p.take("datetime") && !p.take("date") && !p.take("date_nanos") && !p.take("timestamp") {
			p.fail(p.tok.offset, "the only cast is ::datetime")
		}
		if o.column == "" {
			t := p.instant(o)
			o.value = timeLiteral(t, t)
		}
	}
	for {
		sign, offset := 1, p.tok.offset
		if p.take("-") {
			sign = -1
		} else if !p.take("+") {
			return o
		}
		if o.column != "" || !o.value.Timed {
			p.fail(offset, "only a time can have a span added or taken away, as in NOW() - 6 hours")
		}
		t := p.shift(o.value.First, sign)
		o.value = timeLiteral(t, t)
	}
}

func (p *parser) primary() operand {
	o := operand{offset: p.tok.offset}
	if p.take("(") {
		o = p.operand()
		p.expect(")")
		return o
	}
	sign := ""
	if p.take("-") {
		sign = "-"
	} else if p.take("+") {
		sign = "+"
	}
	tok := p.tok
	p.advance()
	lower := strings.ToLower(tok.text)
	switch {
	case tok.kind == number:
		written := sign + tok.text + p.sizeUnit(tok)
		n, ok := ParseSize(written)
		if !ok {
			p.fail(o.offset, "the number is too large")
		}
		o.value = Literal{Kind: Numeric, Text: written, Number: n}
	case sign != "":
		p.fail(tok.offset, "expected a number")
	case tok.kind == text:
		o.value = StringLiteral(tok.text)
	case tok.kind == quotedName:
		o.column = tok.text
	case tok.kind != word || reserved[lower]:
		p.fail(tok.offset, "expected a column or a value")
	case lower == "true" || lower == "false":
		o.value = Literal{Kind: Bool, Text: lower}
	case lower == "null":
		o.value = Literal{Kind: NullValue, Text: lower}
	case (lower == "date" || lower == "timestamp") && p.tok.kind == text: // as SQL writes one
		o.value, o.offset = StringLiteral(p.tok.text), p.tok.offset
		p.advance()
		if t := p.instant(o); lower == "timestamp" {
			o.value = timeLiteral(t, t)
		}
	case p.take("("):
		o = p.call(tok)
		o.offset = tok.offset
		p.expect(")")
	default:
		o.column = tok.text
	}
	return o
}

var reserved = map[string]bool{"and": true, "or": true, "not": true, "in": true, "is": true, "like": true, "between": true}

// timeParts holds the names that DATE_EXTRACT takes.
var timeParts = map[string]func(time.Time) int{
	"year":             time.Time.Year,
	"month":            func(t time.Time) int { return int(t.Month()) },
	"month_of_year":    func(t time.Time) int { return int(t.Month()) },
	"day":              time.Time.Day,
	"day_of_month":     time.Time.Day,
	"day_of_year":      time.Time.YearDay,
	"day_of_week":      func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 },
	"hour":             time.Time.Hour,
	"hour_of_day":      time.Time.Hour,
	"minute_of_hour":   time.Time.Minute,
	"second_of_minute": time.Time.Second,
}

// TimePart returns the function for the Part of an Expr.
func TimePart(name string) func(time.Time) int { return timeParts[name] }

// call parses a function's arguments.
func (p *parser) call(name token) operand {
	part := strings.ToLower(name.text)
	switch part {
	case "now":
		return operand{value: timeLiteral(p.now, p.now)}
	case "year", "month", "day", "hour":
	case "date_extract":
		if part = strings.ToLower(p.tok.text); p.tok.kind != text || timeParts[part] == nil {
			p.fail(p.tok.offset, `expected "year", "month_of_year", "day_of_month" or "hour_of_day"`)
			return operand{}
		}
		p.advance()
		p.expect(",")
	default:
		p.fail(name.offset, "unknown function: use YEAR, MONTH, DAY, HOUR, DATE_EXTRACT or NOW")
		return operand{}
	}
	o := p.operand()
	if o.column != "" && o.part == "" {
		o.part = part
		return o
	}
	n := timeParts[part](p.instant(o).UTC())
	return operand{value: Literal{Kind: Numeric, Text: strconv.Itoa(n), Number: Int(int64(n))}}
}

// instant reads a literal as a time. A number counts milliseconds.
func (p *parser) instant(o operand) time.Time {
	if o.value.Kind == Numeric {
		if t, ok := o.value.Number.Epoch(time.Millisecond); ok && t.Year() > 1970 {
			return t
		}
	}
	if !o.value.Timed {
		p.fail(o.offset, `expected a time, such as "2024-03-15" or "2024-03-15T10:00:00Z"`)
	}
	return o.value.First
}

type spanUnit struct {
	months int
	fixed  time.Duration
}

var spanUnits = func() map[string]spanUnit {
	units := map[string]spanUnit{}
	for names, unit := range map[string]spanUnit{
		"millisecond milliseconds ms": {fixed: time.Millisecond},
		"second seconds sec s":        {fixed: time.Second},
		"minute minutes min m":        {fixed: time.Minute},
		"hour hours h":                {fixed: time.Hour},
		"day days d":                  {fixed: 24 * time.Hour},
		"week weeks w":                {fixed: 7 * 24 * time.Hour},
		"month months mo":             {months: 1},
		"quarter quarters q":          {months: 3},
		"year years yr y":             {months: 12},
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = unit
		}
	}
	return units
}()

// add moves t by n units, unless that is more than 200 years.
func (u spanUnit) add(t time.Time, n int) (time.Time, bool) {
	const years = 200
	if u.months != 0 {
		return timeline.AddMonths(t, n*u.months), max(n, -n) <= years*12/u.months
	}
	return t.Add(time.Duration(n) * u.fixed), int64(max(n, -n)) <= int64(years*366*24*time.Hour/u.fixed)
}

// shift parses a span such as "6 hours", and moves t by it.
func (p *parser) shift(t time.Time, sign int) time.Time {
	if p.take("INTERVAL") {
		p.fail(p.tok.offset, "a span takes no INTERVAL and no quotes, as in NOW() - 6 hours")
	}
	count := p.tok
	p.advance()
	n, whole := timeline.Digits(count.text)
	unit, known := spanUnits[strings.ToLower(p.tok.text)]
	if count.kind != number || !whole || p.tok.kind != word || !known {
		p.fail(count.offset, "expected a span, such as 30 minutes, 6 hours or 2 days")
		return t
	}
	p.advance()
	t, ok := unit.add(t.UTC(), sign*n)
	if !ok {
		p.fail(count.offset, "the span is longer than 200 years")
	}
	return t
}
