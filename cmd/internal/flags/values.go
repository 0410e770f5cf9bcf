package flags

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// value is a flag whose parser says what it wants, where pflag's would name a Go function.
type value[T comparable] struct {
	p       *T
	parse   func(string) (T, error)
	choices []string
}

func (v value[T]) Type() string      { return "VALUE" }
func (v value[T]) Choices() []string { return v.choices }

func (v value[T]) String() string {
	var zero T
	if *v.p == zero {
		return ""
	}
	if d, ok := any(*v.p).(time.Duration); ok && d%time.Minute == 0 {
		return strings.TrimSuffix(d.String(), "0s")
	}
	return fmt.Sprint(*v.p)
}

func (v value[T]) Set(s string) error {
	parsed, err := v.parse(s)
	if err == nil {
		*v.p = parsed
	}
	return err
}

// Count is a flag for a whole number above zero. The library takes zero for no limit, which is
// not what someone who types it means.
func Count[T int | int64](p *T) pflag.Value {
	return value[T]{p: p, parse: func(s string) (T, error) {
		n, err := strconv.ParseInt(s, 10, 64)
		if err != nil || n < 1 || int64(T(n)) != n {
			return 0, errors.New("give a whole number from 1 up, such as 100")
		}
		return T(n), nil
	}}
}

// Duration is a flag for a time above zero, such as 90s, 1h30m or 2d.
func Duration(p *time.Duration) pflag.Value {
	return value[time.Duration]{p: p, parse: func(s string) (time.Duration, error) {
		d, err := parseDuration(s)
		if err == nil && d == 0 {
			err = errors.New("give a time above zero, such as 30s")
		}
		return d, err
	}}
}

func parseDuration(s string) (time.Duration, error) {
	const day = 24 * time.Hour
	d, err := time.ParseDuration(s)
	if days, ok := strings.CutSuffix(s, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		d = time.Duration(n) * day // 16 bits of days fit
	}
	if err != nil || d < 0 {
		return 0, errors.New("give a time with its unit, such as 500ms, 30s, 5m, 1h or 2d")
	}
	return d, nil
}

// Choice is a flag for one of a few words, in any letter case. The shell completes them.
func Choice[T ~string](p *T, choices ...string) pflag.Value {
	return value[T]{p: p, choices: choices, parse: func(s string) (T, error) {
		chosen := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, s) })
		if s = strings.ToLower(s); chosen < 0 {
			last := len(choices) - 1
			problem := fmt.Sprintf("give %s or %s", strings.Join(choices[:last], ", "), choices[last])
			if i := slices.IndexFunc(choices, func(c string) bool { return len(s) > 2 && strings.Contains(c, s) }); i >= 0 {
				problem += "; did you mean " + choices[i] + "?"
			}
			return "", errors.New(problem)
		}
		return T(choices[chosen]), nil
	}}
}

// Path is a flag for the name of a file. An empty one is most often an unset shell variable.
func Path(p *string) pflag.Value {
	return once{p: p, advice: "give one", required: "name"}
}

// Moment is a flag for a time, which the library reads.
func Moment(p *string) pflag.Value {
	return once{p: p, advice: "give one", required: "time"}
}

// once is a flag for text where a second value would silently undo the first.
type once struct {
	p        *string
	advice   string
	required string // what the text is, if it may not be empty
}

func (o once) Type() string   { return "VALUE" }
func (o once) String() string { return *o.p }

func (o once) Set(s string) error {
	switch {
	case strings.TrimSpace(s) == "" && o.required != "":
		return fmt.Errorf("the %s is empty, as an unset variable is: give one, or leave the flag out", o.required)
	case *o.p != "" && *o.p != s:
		return fmt.Errorf("the flag is already %q: %s", *o.p, o.advice)
	}
	*o.p = s
	return nil
}

func rate(p *float64) pflag.Value {
	return value[float64]{p: p, parse: func(s string) (float64, error) {
		r, err := strconv.ParseFloat(s, 64)
		if err != nil || !(r > 0) || math.IsInf(r, 0) {
			return 0, errors.New("give a rate above zero, such as 100")
		}
		return r, nil
	}}
}

// completed is a flag that the shell completes and the library checks.
func completed(p *string, choices ...string) pflag.Value {
	return value[string]{p: p, choices: choices, parse: func(s string) (string, error) { return s, nil }}
}
