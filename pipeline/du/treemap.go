package du

import (
	"math"
	"slices"

	"github.com/s3scan/s3scan/pipeline/internal/text"
)

// A box is a rectangle, in the pixels of a drawing.
type box struct{ X, Y, W, H float64 }

// A tile is a folder's box, with the labels that fit in it.
type tile struct {
	box
	Class, Title string
	Labels       []label
}

type label struct {
	X, Y        float64
	Class, Text string
}

// A treemap is two levels of folders, each with an area in proportion to its bytes.
type treemap struct {
	box
	Class string
	Tiles []tile
}

const (
	shownOuter   = 48
	maxTiles     = 320 // inner ones, in all
	shownInner   = 31
	letter, line = 7.4, 17 // of the labels' font, which has one width
	margin       = 6
)

func drawTreemap(top *folder, class string, width, height float64) treemap {
	m := treemap{box: box{W: width, H: height}, Class: class}
	folders := top.drawn(m.box, shownOuter)
	for i, b := range squarify(folders, m.box) {
		f := folders[i]
		b = b.inset(1.5)
		inner := box{b.X, b.Y + line + margin, b.W, b.H - line - margin}
		if f.address == "" || inner.W < 2 || inner.H < margin {
			m.add(f, top, b, "outer")
			continue
		}
		m.add(f, top, box{b.X, b.Y, b.W, line + margin}, "outer")
		if len(f.kids) == 0 {
			m.Tiles = append(m.Tiles, tile{box: inner.inset(0.5), Class: "inner", Title: m.Tiles[len(m.Tiles)-1].Title})
			continue
		}
		kids := f.drawn(inner, min(shownInner, maxTiles/len(folders)))
		for j, b := range squarify(kids, inner) {
			m.add(kids[j], f, b.inset(0.5), "inner")
		}
	}
	if len(folders) == 1 && folders[0].address == "" {
		m.Tiles[0].Labels[0].Text = "no folder is large enough to draw"
	}
	return m
}

// drawn is largest, without the folders that would be slivers in a box.
func (f *folder) drawn(in box, n int) []*folder {
	if i := slices.IndexFunc(f.kids, func(kid *folder) bool { return float64(kid.Bytes)/float64(f.Bytes)*in.W*in.H < 150 }); i >= 0 {
		n = min(n, i)
	}
	return f.largest(n)
}

func (m *treemap) add(f, above *folder, b box, class string) {
	if b.W <= 0 || b.H <= 0 {
		return
	}
	if f.address == "" {
		class = "rest"
	}
	name, figure := short(text.Visible(f.name(above))), f.sign()+size(f.Bytes)
	t := tile{box: b, Class: class, Title: name + ": " + figure}
	room, x, y := int((b.W-2*margin)/letter), b.X+margin, b.Y+line-1
	if b.H >= line+margin && (cellWidth(name) <= room || room >= 7) {
		name = cut(name, room)
		t.Labels = []label{{x, y, "", name}}
		if b.H >= 2*line+margin && cellWidth(figure) <= room {
			t.Labels = append(t.Labels, label{x, y + line, "figure", figure})
		} else if cellWidth(name)+2+cellWidth(figure) <= room {
			t.Labels = append(t.Labels, label{tenth(b.X + b.W - margin), y, "figure end", figure})
		}
	}
	m.Tiles = append(m.Tiles, t)
}

func tenth(x float64) float64 { return math.Round(x*10) / 10 }

func (b box) inset(by float64) box {
	return box{tenth(b.X + by), tenth(b.Y + by), tenth(b.W - 2*by), tenth(b.H - 2*by)}
}

// squarify shares a box out in strips along its shorter side. A strip takes folders for as long as that
// brings its worst tile nearer to a square. A folder with no bytes gets an empty box.
func squarify(folders []*folder, space box) []box {
	boxes := make([]box, len(folders))
	var todo []int
	var left int64
	for i, f := range folders {
		if f.Bytes > 0 {
			todo, left = append(todo, i), left+f.Bytes
		}
	}
	for len(todo) > 0 {
		side, long := min(space.W, space.H), max(space.W, space.H)
		n, sum, best := 0, int64(0), math.Inf(1)
		for ; n < len(todo); n++ {
			with, worst := sum+folders[todo[n]].Bytes, 0.0
			for _, i := range todo[:n+1] {
				ratio := side * float64(folders[i].Bytes) / float64(with) / (long * float64(with) / float64(left))
				worst = max(worst, ratio, 1/ratio)
			}
			if worst > best {
				break
			}
			sum, best = with, worst
		}
		thick, along, upright := long*float64(sum)/float64(left), 0.0, space.W >= space.H
		for _, i := range todo[:n] {
			length := side * float64(folders[i].Bytes) / float64(sum)
			if boxes[i] = (box{space.X + along, space.Y, length, thick}); upright {
				boxes[i] = box{space.X, space.Y + along, thick, length}
			}
			along += length
		}
		if upright {
			space.X, space.W = space.X+thick, space.W-thick
		} else {
			space.Y, space.H = space.Y+thick, space.H-thick
		}
		todo, left = todo[n:], left-sum
	}
	return boxes
}
