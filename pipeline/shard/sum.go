package shard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/cespare/xxhash/v2"
)

// Nothing else in a job can vouch for a receipt or a task, so each ends with a "sum": the xxhash of
// its JSON without that field and without white space.
var sumField = regexp.MustCompile(`,"sum":"([^"]*)"}$`)

// summed is a T with its sum, which must be right. The first release wrote none: there, a field that is
// not known is the only sign of one whose name was damaged.
type summed[T any] struct{ value *T }

func (s *summed[T]) MarshalJSON() ([]byte, error) {
	data, err := json.Marshal(s.value)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(data[:len(data)-1], `,"sum":%q}`, hexadecimal(xxhash.Sum64(data))), nil
}

func (s *summed[T]) UnmarshalJSON(data []byte) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return err
	}
	data = compact.Bytes()
	decoder := json.NewDecoder(bytes.NewReader(data))
	if m := sumField.FindSubmatchIndex(data); m == nil {
		decoder.DisallowUnknownFields()
	} else if hexadecimal(xxhash.Sum64String(string(data[:m[0]])+"}")) != string(data[m[2]:m[3]]) {
		return errors.New("it has changed since it was written")
	}
	return decoder.Decode(s.value)
}
