// Package parquet reads Parquet files for package saved: a scan's, an S3 Inventory's, or any that
// has a column named uri or key.
//
//	listing, err := saved.Open(ctx, "monday.parquet", saved.Options{Parquet: parquet.RowGroups})
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/semaphore"

	"github.com/s3scan/s3scan/pipeline"
	"github.com/s3scan/s3scan/pipeline/internal/refusal"
	"github.com/s3scan/s3scan/pipeline/saved/internal/rows"
)

const (
	// readSize is the least that is read of a column at once. On S3 each read is a request.
	readSize = 1 << 20
	// pageMemory is what the row groups of a file that are read side by side may hold in pages. Some
	// writers, such as DuckDB, make one page of a whole column, and their groups then take turns.
	pageMemory = 24 << 20
)

// RowGroups reads the footer of a file, and returns its row groups. Each reads only the columns
// that it is asked for, a page of each at a time.
func RowGroups(r io.ReaderAt, size int64) (groups []pipeline.Listing, err error) {
	defer survive(&err)
	f, err := parquet.OpenFile(&guarded{r, -1}, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(readSize))
	if err != nil {
		return nil, fmt.Errorf("it is cut or damaged: %w", err)
	}
	var columns []*parquet.Column
	var names []string
	for _, c := range f.Root().Columns() {
		if c.Leaf() && !c.Repeated() {
			columns, names = append(columns, c), append(names, c.Name())
		}
	}
	coverage, err := coverageOf(f)
	if err != nil {
		return nil, err
	}
	layout, err := rows.Find(names)
	if err == nil && coverage != nil && coverage.Past {
		layout, err = layout.AsOf(names)
	}
	if err != nil {
		return nil, refusal.Of(err)
	}
	total, memory := int64(0), semaphore.NewWeighted(pageMemory)
	for _, g := range f.Metadata().RowGroups {
		if g.NumRows < 0 {
			return nil, errors.New("it is damaged: a row group has a negative number of rows")
		} else if len(g.Columns) <= columns[len(columns)-1].Index() {
			return nil, errors.New("it is damaged: a row group lacks a column")
		}
		groups, total = append(groups, &rowGroup{g.NumRows, g.Columns, columns, names, layout, memory, io.NewSectionReader(r, 0, size)}), total+g.NumRows
	}
	if total != f.NumRows() {
		return nil, fmt.Errorf("it is damaged: its row groups have %d rows, and should have %d", total, f.NumRows())
	}
	if coverage != nil {
		groups = append(groups, label{coverage})
	}
	return groups, nil
}

// survive turns the panics with which the library meets some damaged files into errors.
func survive(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("it is damaged: %v", p)
	}
}

type rowGroup struct {
	count   int64 // of its rows
	chunks  []format.ColumnChunk
	columns []*parquet.Column
	names   []string
	layout  rows.Layout
	memory  *semaphore.Weighted
	file    *io.SectionReader
}

func (g *rowGroup) Fields() pipeline.Fields { return g.layout.Fields() }

func (g *rowGroup) Columns() ([]string, *rows.Layout) { return g.names, &g.layout }

// pageBytes estimates the size of a page of each column, up to pageMemory.
func (g *rowGroup) pageBytes(layout rows.Layout) (size int64) {
	for _, p := range layout {
		chunk, pages := &g.chunks[g.columns[p.Index].Index()].MetaData, int64(0)
		for _, s := range chunk.EncodingStats {
			pages += int64(s.Count)
		}
		size += min(max(chunk.TotalUncompressedSize/max(pages, 1), 0), pageMemory)
	}
	return min(size, pageMemory)
}

func (g *rowGroup) Read(ctx context.Context, fields pipeline.Fields, emit func([]pipeline.Object) error) error {
	layout := g.layout.For(fields)
	weight := g.pageBytes(layout)
	if err := g.memory.Acquire(ctx, weight); err != nil {
		return err
	}
	defer g.memory.Release(weight)
	var cursors []cursor
	for _, p := range layout {
		column := g.columns[p.Index]
		cursors = append(cursors, cursor{p.Column, column, newDecoder(g.file, column, &g.chunks[column.Index()].MetaData)})
	}
	objects, gone := make([]pipeline.Object, rows.PerPage), make([]bool, rows.PerPage)
	for left := g.count; left > 0; left -= rows.PerPage {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := min(left, rows.PerPage)
		clear(objects)
		clear(gone)
		for _, c := range cursors {
			if err := c.fill(objects[:n], gone); err != nil {
				return fmt.Errorf("column %q: %w", c.column.Name(), err)
			}
		}
		kept := 0
		for i := range objects[:n] {
			if !gone[i] {
				if kept != i {
					objects[kept] = objects[i]
				}
				kept++
			}
		}
		if err := emit(objects[:kept]); err != nil {
			return err
		}
	}
	return nil
}
