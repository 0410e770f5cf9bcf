package filter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/s3scan/s3scan/prune/internal/timeline"
)

type object = map[string]any

type dsl struct {
	now      time.Time
	formats  map[string]string
	warnings []string
	errs     []error
}

// ParseDSL parses a Query DSL clause. Formats holds the date format of each column that has one.
// What is valid JSON but not supported becomes Unknown, with a warning.
func ParseDSL(source string, now time.Time, formats map[string]string) (e *Expr, warnings []string, err error) {
	if len(source) > MaxBytes {
		return nil, nil, fmt.Errorf("is %d bytes long, and the limit is %d", len(source), MaxBytes)
	}
	source = strings.TrimPrefix(source, "\uFEFF")
	dec := json.NewDecoder(strings.NewReader(source))
	dec.UseNumber()
	v, err := readJSON(dec, 0)
	if err == nil {
		if _, end := dec.Token(); !errors.Is(end, io.EOF) {
			err = errors.New("more follows the clause")
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, nil, ErrorAt(source, len(source), "the JSON is not complete")
	}
	if err != nil {
		return nil, nil, ErrorAt(source, int(dec.InputOffset()), `%v; a filter looks like {"range": {"ts": {"gte": "2024-03-15"}}}`, err)
	}
	if o, ok := v.(object); ok && len(o) == 1 { // as it stands in a request's body
		for _, wrapper := range []string{"filter", "query"} {
			if inner, ok := o[wrapper]; ok {
				v = inner
			}
		}
	}
	d := &dsl{now: now, formats: formats}
	e = &Expr{Op: And, Kids: d.clauses(v)}
	return e, d.warnings, errors.Join(d.errs...)
}

// readJSON is json.Unmarshal with a limit on depth, and no silent choice between repeated names.
func readJSON(dec *json.Decoder, depth int) (any, error) {
	tok, err := dec.Token()
	open, nested := tok.(json.Delim)
	if err != nil || !nested {
		return tok, err
	}
	if depth >= MaxDepth {
		return nil, fmt.Errorf("nested more than %d deep", MaxDepth)
	}
	list, members := []any{}, object{}
	for dec.More() {
		var name string
		if open == '{' {
			if tok, err = dec.Token(); err != nil {
				return nil, err
			}
			name, _ = tok.(string)
			if _, repeated := members[name]; repeated {
				return nil, fmt.Errorf("%.40q is given twice", name)
			}
		}
		v, err := readJSON(dec, depth+1)
		if err != nil {
			return nil, err
		}
		list, members[name] = append(list, v), v
	}
	if _, err = dec.Token(); open == '{' {
		return members, err
	}
	return list, err
}

func (d *dsl) unknown(format string, args ...any) *Expr {
	d.warnings = append(d.warnings, fmt.Sprintf(format, args...)+`, so that clause skips nothing: write one such as {"term": {"region": "eu"}} or {"range": {"ts": {"gte": "2024-03-15"}}}`)
	return &Expr{}
}

func (d *dsl) invalid(format string, args ...any) *Expr {
	d.errs = append(d.errs, fmt.Errorf(format, args...))
	return &Expr{}
}

// clauses reads one clause, or a list of them.
func (d *dsl) clauses(v any) (kids []*Expr) {
	list, ok := v.([]any)
	if !ok && v != nil {
		list = []any{v}
	}
	for _, item := range list {
		kids = append(kids, d.clause(item))
	}
	return kids
}

func (d *dsl) clause(v any) *Expr {
	o, ok := v.(object)
	if !ok || len(o) > 1 {
		return d.invalid(`a clause is an object with one member, such as {"term": {"region": "eu"}}; join several with {"bool": {"filter": [...]}}`)
	}
	for kind, body := range o {
		params, ok := body.(object)
		switch {
		case kind == "match_all":
			return &Expr{Op: True}
		case !slices.Contains([]string{"bool", "range", "term", "terms"}, kind):
			return d.unknown("%.40q is not range, term, terms or bool", kind)
		case !ok:
			return d.invalid("%q takes an object", kind)
		case kind == "bool":
			return d.boolean(params)
		}
		return d.field(kind, params)
	}
	return &Expr{Op: True}
}

// stray returns a parameter that is not among the known ones and could change the meaning.
func stray(params object, known ...string) (string, bool) {
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if name != "boost" && name != "_name" && !slices.Contains(known, name) {
			return name, true
		}
	}
	return "", false
}

func (d *dsl) boolean(params object) *Expr {
	if name, ok := stray(params, "must", "filter", "must_not", "should", "minimum_should_match"); ok {
		return d.unknown("bool has the unknown parameter %.40q", name)
	}
	kids := append(d.clauses(params["must"]), d.clauses(params["filter"])...)
	should := d.clauses(params["should"])
	needed := len(kids) == 0
	if v, ok := params["minimum_should_match"]; ok {
		switch count := fmt.Sprint(v); {
		case count == "0":
		case count == "1" && len(should) > 0:
			needed = true
		default:
			return d.unknown("minimum_should_match is neither 0, nor 1 beside a should")
		}
	}
	if needed && len(should) > 0 {
		kids = append(kids, &Expr{Op: Or, Kids: should})
	}
	for _, e := range d.clauses(params["must_not"]) {
		kids = append(kids, not(e))
	}
	return &Expr{Op: And, Kids: kids}
}

// field reads a clause on one column.
func (d *dsl) field(kind string, params object) *Expr {
	column, ok := stray(params)
	if !ok || column == "" {
		return d.invalid("%q names no column", kind)
	}
	if other, ok := stray(params, column); ok {
		return d.unknown("%s has both %.40q and %.40q", kind, column, other)
	}
	var e *Expr
	switch body := params[column]; kind {
	case "range":
		e = d.bounds(column, body)
	case "term":
		if long, ok := body.(object); ok {
			if name, ok := stray(long, "value"); ok {
				return d.unknown("term has the unknown parameter %.40q", name)
			}
			body = long["value"]
		}
		e = d.compare(column, Eq, body, "", nil)
	default:
		values, ok := body.([]any)
		if !ok {
			return d.unknown("terms on %.40q is not a list of values", column)
		}
		e = &Expr{Op: Or}
		for _, v := range values {
			e.Kids = append(e.Kids, d.compare(column, Eq, v, "", nil))
		}
	}
	// Query DSL has two truth values: a null fails the clause, and so passes must_not.
	return &Expr{Op: And, Kids: []*Expr{not(&Expr{Op: IsNull, Column: column, Implied: true}), e}}
}

func (d *dsl) bounds(column string, body any) *Expr {
	params, ok := body.(object)
	if !ok {
		return d.invalid(`range on %.40q takes an object, such as {"gte": "2024-03-15"}`, column)
	}
	if name, ok := stray(params, "gt", "gte", "lt", "lte", "format", "time_zone"); ok {
		return d.unknown("range has the unknown parameter %.40q", name)
	}
	var format string
	var zone *time.Location
	if v := params["format"]; v != nil {
		format = fmt.Sprint(v)
	}
	if v := params["time_zone"]; v != nil {
		var err error
		if zone, err = timeline.ParseZone(fmt.Sprint(v)); err != nil {
			return d.invalid("range on %.40q: %w", column, err)
		}
	}
	e := &Expr{Op: And}
	for i, name := range []string{"gt", "gte", "lt", "lte"} {
		if v, given := params[name]; v != nil {
			e.Kids = append(e.Kids, d.compare(column, []Op{Gt, Ge, Lt, Le}[i], v, format, zone))
		} else if given {
			e.Kids = append(e.Kids, d.unknown("the %s of the range on %.40q is null", name, column))
		}
	}
	if e.Kids == nil {
		return d.unknown("the range on %.40q has no bound", column)
	}
	return e
}

// compare reads one value. Format and zone are zero unless the clause gives them.
func (d *dsl) compare(column string, op Op, v any, format string, zone *time.Location) *Expr {
	var l Literal
	switch v := v.(type) {
	case string:
		l = StringLiteral(v)
	case bool:
		l = Literal{Kind: Bool, Text: strconv.FormatBool(v)}
	case json.Number:
		n, ok := ParseNumber(v.String())
		if !ok {
			return d.invalid("the number for %.40q is too large", column)
		}
		l = Literal{Kind: Numeric, Text: v.String(), Number: n}
	default:
		return d.invalid("the value for %.40q must be a string, a number or a boolean", column)
	}
	dates := dateReader{now: d.now, zone: cmp.Or(zone, time.UTC), formats: cmp.Or(format, d.formats[column]+"||date_optional_time")}
	first, last, ok := dates.read(l.Text)
	switch {
	case !ok && format != "":
		return d.unknown("%.40q is not understood in the format %.60q", l.Text, format)
	case !ok:
	case format != "" || zone != nil || l.Kind != String:
		l = timeLiteral(first, last)
	default: // a path key that is no date still compares with the text
		l.Timed, l.First, l.Last = true, first, last
	}
	if op == Gt && l.Last.Sub(l.First) < 22*time.Hour && !strings.Contains(fmt.Sprint(v), "/") {
		l.Last = l.First // whether a time of day rounds up depends on the version, so take the wider window
	}
	return &Expr{Op: op, Column: column, Value: l}
}
