package main

import (
	"bytes"
	"errors"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A panel is one plot of a chart: bars, or with an axis, lines.
type panel struct {
	title, about string
	unit         string // follows a value
	axis         string // what varies from label to label, if they are in order
	labels       []string
	series       []series
}

// A series is the points of one tool.
type series struct {
	name   string
	points []point
}

type point struct {
	label string
	spread
}

func (p *panel) add(name, label string, value spread) {
	if !slices.Contains(p.labels, label) {
		p.labels = append(p.labels, label)
	}
	i := slices.IndexFunc(p.series, func(s series) bool { return s.name == name })
	if i < 0 {
		i, p.series = len(p.series), append(p.series, series{name: name})
	}
	p.series[i].points = append(p.series[i].points, point{label, value})
}

// colours stay apart for readers who are colour-blind. The first is scan's.
var colours = []color.RGBA{
	{0, 114, 178, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{213, 94, 0, 255}, {86, 180, 233, 255}, {119, 119, 119, 255},
}

func colour(i int) color.Color { return colours[i%len(colours)] }

// Sizes, in points.
const (
	chartWidth, legendWidth, margin = 680, 170, 10
	linesHeight, barHeight, frame   = 280, 12, 70 // the frame is a panel's title and axis
)

// drawChart returns the panels as SVG, one below another, or nil if they are all empty.
func drawChart(panels []*panel) ([]byte, error) {
	panels = slices.DeleteFunc(slices.Clone(panels), func(p *panel) bool { return p.series == nil })
	if len(panels) == 0 {
		return nil, nil
	}
	var height vg.Length
	for _, p := range panels {
		height += p.height()
	}
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	plotter.DefaultFont = plot.DefaultFont
	svg := vgsvg.New(chartWidth, height)
	rest := draw.New(svg)
	rest.SetColor(color.White)
	rest.Fill(rest.Path())
	for _, p := range panels {
		if err := p.draw(draw.Crop(rest, margin, -margin, rest.Size().Y-p.height()+margin, -margin)); err != nil {
			return nil, err
		}
		rest.Max.Y -= p.height()
	}
	var out bytes.Buffer
	_, err := svg.WriteTo(&out)
	// Arial has the same widths, and is on the machines that lack Liberation.
	return bytes.ReplaceAll(out.Bytes(), []byte("Liberation Sans"), []byte("Liberation Sans,Arial,sans-serif")), err
}

func (p *panel) height() vg.Length {
	if p.axis != "" {
		return linesHeight
	}
	return frame + vg.Length(len(p.labels)*(len(p.series)+1))*barHeight
}

func (p *panel) draw(c draw.Canvas) error {
	chart, legend, fill := plot.New(), plot.NewLegend(), p.lines
	if p.axis == "" {
		fill = p.bars
	}
	if err := fill(chart); err != nil {
		return err
	}
	chart.Title.Text, chart.Title.Padding = p.title+"\n"+p.about, margin
	chart.Draw(draw.Crop(c, 0, -legendWidth, 0, 0))
	legend.Top, legend.Left, legend.Padding = true, true, 3
	for i, s := range p.series {
		legend.Add(s.name, &plotter.BarChart{Color: colour(i)})
	}
	legend.Draw(draw.Crop(c, c.Size().X-legendWidth+margin, 0, 0, -frame/2))
	return nil
}

// ranged is points with their ranges, along either axis.
type ranged struct {
	plotter.XYs
	plotter.XErrors
	plotter.YErrors
}

func (s spread) errors() plotter.Errors {
	return plotter.Errors{{Low: s.Median - s.Min, High: s.Max - s.Median}}
}

// bars gives each label a group of bars, from the top down, and a bar's room between groups.
func (p *panel) bars(chart *plot.Plot) error {
	step := float64(len(p.series) + 1)
	for i, s := range p.series {
		for _, at := range s.points {
			y := -step*float64(slices.Index(p.labels, at.label)) - float64(i)
			bar, barErr := plotter.NewBarChart(plotter.Values{at.Median}, barHeight-1)
			extent, extentErr := plotter.NewXErrorBars(ranged{XYs: plotter.XYs{{X: at.Median, Y: y}}, XErrors: plotter.XErrors(at.errors())})
			value, err := plotter.NewLabels(plotter.XYLabels{XYs: plotter.XYs{{X: at.Max, Y: y}}, Labels: []string{number(at.Median) + p.unit}})
			if err := errors.Join(barErr, extentErr, err); err != nil {
				return err
			}
			bar.Horizontal, bar.XMin, bar.Color, bar.LineStyle.Width = true, y, colour(i), 0
			value.Offset.X, value.TextStyle[0].YAlign = 4, draw.YCenter
			chart.Add(bar, extent, value)
		}
	}
	var ticks plot.ConstantTicks
	for i, label := range p.labels {
		ticks = append(ticks, plot.Tick{Value: -step*float64(i) - step/2 + 1, Label: label})
	}
	chart.Y.Tick.Marker, chart.Y.Tick.Color, chart.Y.Color = ticks, color.Transparent, color.Transparent
	return nil
}

// lines uses a logarithmic scale if the least values would otherwise lie flat on the ground.
func (p *panel) lines(chart *plot.Plot) error {
	chart.Add(plotter.NewGrid())
	for i, s := range p.series {
		var r ranged
		for _, at := range s.points {
			r.XYs = append(r.XYs, plotter.XY{X: float64(slices.Index(p.labels, at.label)), Y: at.Median})
			r.YErrors = append(r.YErrors, at.errors()...)
		}
		line, dots, lineErr := plotter.NewLinePoints(r)
		extents, err := plotter.NewYErrorBars(r)
		if err := errors.Join(lineErr, err); err != nil {
			return err
		}
		line.Color, dots.Color, extents.Color, dots.Shape = colour(i), colour(i), colour(i), draw.CircleGlyph{}
		chart.Add(line, extents, dots)
	}
	chart.NominalX(p.labels...)
	chart.X.Label.Text, chart.Y.Label.Text = p.axis, p.unit
	if chart.Y.Min > 0 && chart.Y.Max > 20*chart.Y.Min {
		chart.Y.Scale, chart.Y.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
	} else {
		chart.Y.Min = 0
	}
	return nil
}
