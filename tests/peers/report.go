package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"
)

// A report prints a Markdown table, a row at a time.
type report struct {
	title    string
	entrants []entrant
	names    []string    // of the cases that passed
	rows     [][]float64 // their milliseconds, and then their ratios
	failed   []string
}

func newReport(title string, entrants []entrant) *report {
	header := []string{title}
	for _, e := range entrants {
		header = append(header, e.name+" (ms)")
	}
	if len(entrants) > 1 {
		header = append(header, "Riffle / "+entrants[1].name)
	}
	if len(entrants) > 2 {
		header = append(header, "Riffle, off / on")
	}
	if len(entrants) == 0 {
		header = append(header, "Answer")
	}
	printRow(header...)
	fmt.Println("|---" + strings.Repeat("|--:", len(header)-1) + "|")
	return &report{title: title, entrants: entrants}
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func printFigures(name string, figures []float64) {
	cells := []string{name}
	for _, figure := range figures {
		cells = append(cells, fmt.Sprintf("%.2f", figure))
	}
	printRow(cells...)
}

func (r *report) add(name string, medians []time.Duration, err error) {
	if err != nil {
		r.failed = append(r.failed, name)
		printRow(name, fmt.Sprintf("FAILED: %.1500s", strings.Join(strings.Fields(err.Error()), " ")))
		return
	}
	if len(medians) == 0 {
		printRow(name, "same")
		return
	}
	var row []float64
	for _, median := range medians {
		row = append(row, median.Seconds()*1000)
	}
	if len(medians) > 1 {
		row = append(row, row[0]/row[1])
	}
	if len(medians) > 2 {
		row = append(row, row[2]/row[0])
	}
	r.names, r.rows = append(r.names, name), append(r.rows, row)
	printFigures(name, row)
}

func (r *report) column(i int) []float64 {
	var figures []float64
	for _, row := range r.rows {
		figures = append(figures, row[i])
	}
	return figures
}

func geometricMean(figures []float64) float64 {
	sum := 0.0
	for _, figure := range figures {
		sum += math.Log(figure)
	}
	return math.Exp(sum / float64(len(figures)))
}

// finish prints the summary, and draws the chart if it has a path.
func (r *report) finish(chart string) error {
	if len(r.rows) > 1 {
		var means []float64
		for i := range r.rows[0] {
			means = append(means, geometricMean(r.column(i)))
		}
		printFigures("geometric mean", means)
	}
	fmt.Println()
	if n := len(r.entrants); n > 1 && len(r.rows) > 0 {
		ratios := r.column(n)
		worst := slices.Max(ratios)
		name := r.names[slices.Index(ratios, worst)]
		fmt.Printf("Worst: %s, at %.2f of %s's time.\n", name, worst, r.entrants[1].name)
		if chart != "" {
			title := fmt.Sprintf("%s: Riffle's time over %s's (lower is faster)", r.title, r.entrants[1].name)
			if err := os.WriteFile(chart, []byte(drawChart(title, r.names, ratios)), 0o644); err != nil {
				return err
			}
		}
	}
	if len(r.failed) > 0 {
		return fmt.Errorf("%d failed: %s", len(r.failed), strings.Join(r.failed, ","))
	}
	return nil
}
