package parquet

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/saved/internal/rows"
)

// A cursor reads one column of a row group into objects.
type cursor struct {
	meaning rows.Column
	column  *parquet.Column
	values  *decoder
}

// fill sets the column's field in each object, and marks those that are not current as gone.
func (c *cursor) fill(objects []pipeline.Object, gone []bool) (err error) {
	defer survive(&err)
	for len(objects) > 0 {
		values, err := c.values.read(len(objects))
		if err != nil {
			return err
		}
		if _, decimal := logicalOf(c.column).(*format.DecimalType); c.column.Type().Kind() == parquet.ByteArray && !decimal {
			err = c.setText(values, objects, gone)
		} else {
			err = c.setOther(values, objects, gone)
		}
		if err != nil {
			return err
		}
		objects, gone = objects[len(values):], gone[len(values):]
	}
	return nil
}

// setText copies the values into one string, in which a run of equal ones is held once.
func (c *cursor) setText(values []parquet.Value, objects []pipeline.Object, gone []bool) error {
	size := 0
	for i := range values {
		size += len(values[i].ByteArray())
	}
	if size > maxText*len(values) {
		return fmt.Errorf("its values have over %d bytes each", maxText)
	}
	var text strings.Builder
	if c.meaning.IsURI() || c.meaning == rows.Key || c.meaning == rows.ETag || c.meaning == rows.VersionID { // the others repeat
		text.Grow(size)
	}
	cell := ""
	for i := range values {
		if gone[i] {
			continue
		}
		if b := values[i].ByteArray(); string(b) != cell {
			if !utf8.Valid(b) {
				return fmt.Errorf("%.80q is not UTF-8", b)
			}
			text.Write(b)
			cell = text.String()[text.Len()-len(b):]
		}
		current, err := c.meaning.Set(&objects[i], cell)
		if gone[i] = !current; err != nil {
			return err
		}
	}
	return nil
}

// maxText is more than an address can have.
const maxText = 4096

func (c *cursor) setOther(values []parquet.Value, objects []pipeline.Object, gone []bool) error {
	logical := logicalOf(c.column)
	stamp, _ := logical.(*format.TimestampType)
	decimal, _ := logical.(*format.DecimalType)
	integer, _ := logical.(*format.IntType)
	count := c.meaning == rows.Size && (logical == nil || integer != nil) // and no date, for one
	for i, v := range values {
		if gone[i] {
			continue
		}
		current, err := true, error(nil)
		switch o, kind := &objects[i], v.Kind(); {
		case v.IsNull():
			current, err = c.meaning.Set(o, "")
		case count && kind == parquet.Int64 && v.Int64() >= 0:
			o.Size = v.Int64()
		case count && kind == parquet.Int32 && (v.Int32() >= 0 || integer != nil && !integer.IsSigned):
			o.Size = int64(v.Uint32())
		case c.meaning == rows.Size && decimal != nil && 0 <= decimal.Scale && decimal.Scale <= maxDigits && len(v.Bytes()) <= maxDigits:
			current, err = c.meaning.Set(o, decimalText(v, decimal.Scale))
		case c.meaning == rows.Size && kind == parquet.Double: // as a sum or a data frame leaves it
			current, err = c.meaning.Set(o, strconv.FormatFloat(v.Double(), 'f', -1, 64))
		case c.meaning == rows.Modified && kind == parquet.Int64 && stamp != nil && stamp.Unit.Value != nil:
			unit := stamp.Unit.Value.Duration()
			perSecond := int64(time.Second / unit)
			o.Modified = time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*int64(unit)).UTC()
		case c.meaning == rows.Modified && kind == parquet.Int96: // Spark's and Athena's: nanoseconds, and a Julian day
			const day1970, daySeconds = 2440588, 24 * 60 * 60
			t := v.Int96()
			o.Modified = time.Unix((int64(t[2])-day1970)*daySeconds, int64(t[1])<<32|int64(t[0])).UTC()
		case (c.meaning == rows.IsLatest || c.meaning == rows.DeleteMarker) && kind == parquet.Boolean:
			current = v.Boolean() == (c.meaning == rows.IsLatest)
		case c.meaning >= rows.SaysLatest && kind == parquet.Boolean:
			current, err = c.meaning.Set(o, strconv.FormatBool(v.Boolean()))
		default:
			err = fmt.Errorf("the %v %v does not fit there: a size is a whole number, a time a timestamp, and a name a string", c.column.Type(), v)
		}
		if gone[i] = !current; err != nil {
			return err
		}
	}
	return nil
}

// logicalOf returns what a column's values stand for, or nil if they are plain.
func logicalOf(c *parquet.Column) format.LogicalTypeValue {
	if logical := c.Type().LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

// maxDigits is the precision of the widest decimals that are in use.
const maxDigits = 76

// decimalText writes a decimal as a whole number, or else as a fraction.
func decimalText(v parquet.Value, scale int32) string {
	n := big.NewInt(v.Int64())
	if kind := v.Kind(); kind == parquet.ByteArray || kind == parquet.FixedLenByteArray {
		b := v.ByteArray()
		if n.SetBytes(b); len(b) > 0 && b[0] >= 0x80 { // two's complement
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	return new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).RatString()
}
