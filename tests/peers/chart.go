package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// drawChart draws a bar for each ratio, and a line at 1, as SVG.
func drawChart(title string, names []string, ratios []float64) string {
	const width, left, right, top, step = 640, 130, 50, 36, 18
	height := top + step*len(ratios) + 24
	unit := (width - left - right) / max(slices.Max(ratios), 1)
	var svg strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`,
		width, height)
	add(`<rect width="100%%" height="100%%" fill="white"/>`)
	add(`<text x="12" y="20" font-weight="bold">%s</text>`, html.EscapeString(title))
	add(`<path d="M%.1f %dV%d" stroke="gray" stroke-dasharray="3"/>`, left+unit, top-4, height-20)
	add(`<text x="%.1f" y="%d" text-anchor="middle" fill="gray">as fast</text>`, left+unit, height-8)
	for i, ratio := range ratios {
		y, color := top+step*i, "#2b7bba"
		if ratio > 1 {
			color = "#d9822b"
		}
		add(`<text x="%d" y="%d" text-anchor="end">%s</text>`, left-6, y+11, html.EscapeString(names[i]))
		add(`<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>`, left, y, ratio*unit, step-4, color)
		add(`<text x="%.1f" y="%d">%.2f</text>`, left+ratio*unit+4, y+11, ratio)
	}
	add(`</svg>`)
	return svg.String()
}
