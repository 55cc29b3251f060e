package function

import (
	"regexp/syntax"
	"unicode/utf8"
)

// A finder locates the matches of a regular expression and their groups by plain
// backtracking. On ordinary patterns that is several times faster than package
// regexp, and needs no memory for each match. Since it can take exponential time
// on others, it gives up after a number of steps in proportion to the text.
type finder struct {
	program *syntax.Prog
	// takes holds, for each instruction that reads a character, the ASCII ones that it accepts.
	takes []asciiSet
	// starts says which bytes a match may start with. It is nil if a match may be empty.
	starts   *[256]bool
	anchored bool

	text    string
	groups  []int
	choices []choice
	steps   int // that are left
}

type asciiSet [2]uint64

func (s *asciiSet) has(c byte) bool { return c < utf8.RuneSelf && s[c>>6]>>(c&63)&1 != 0 }

// A choice is what to try after a failure: an instruction at each place from
// high down to low or, if restores is set, giving groups[pc] its old value low.
type choice struct {
	pc        uint32
	restores  bool
	low, high int
}

const (
	stepsPerByte = 32
	maxChoices   = 64 << 10
)

func newFinder(program *syntax.Prog, groups int) *finder {
	f := &finder{
		program: program, takes: make([]asciiSet, len(program.Inst)), groups: make([]int, 2*(groups+1)),
		anchored: program.StartCond()&syntax.EmptyBeginText != 0,
	}
	for pc := range program.Inst {
		for c := rune(0); c < utf8.RuneSelf && readsCharacter(&program.Inst[pc]); c++ {
			f.takes[pc][c>>6] |= uint64(truth(program.Inst[pc].MatchRune(c))) << (c & 63)
		}
	}
	f.starts = f.findStarts()
	return f
}

func readsCharacter(inst *syntax.Inst) bool {
	return inst.Op >= syntax.InstRune && inst.Op <= syntax.InstRuneAnyNotNL
}

func (f *finder) findStarts() *[256]bool {
	var first asciiSet
	seen := make([]bool, len(f.program.Inst))
	for pending := []uint32{uint32(f.program.Start)}; len(pending) > 0; pending = pending[1:] {
		pc := pending[0]
		switch inst := &f.program.Inst[pc]; {
		case seen[pc] || inst.Op == syntax.InstFail:
		case inst.Op == syntax.InstMatch:
			return nil
		case readsCharacter(inst):
			first[0], first[1] = first[0]|f.takes[pc][0], first[1]|f.takes[pc][1]
		case inst.Op == syntax.InstAlt || inst.Op == syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		default:
			pending = append(pending, inst.Out)
		}
		seen[pc] = true
	}
	var starts [256]bool
	for c := range starts {
		starts[c] = first.has(byte(c)) || c >= utf8.RuneSelf && utf8.RuneStart(byte(c))
	}
	return &starts
}

func (f *finder) begin(s string) { f.text, f.steps = s, stepsPerByte*(len(s)+8) }

// next returns the bounds of the groups of the first match from a place on, as
// package regexp would, or nil. If it is not settled, it has given up on this text.
func (f *finder) next(r *row, at int) (match []int, settled bool) {
	for s := f.text; at <= len(s) && (at == 0 || !f.anchored); at += max(1, runeOffset(s[at:], 1)) {
		if f.starts != nil {
			for at < len(s) && !f.starts[s[at]] {
				at++
			}
		}
		before := f.steps
		end := f.matchAt(s, at)
		if f.steps < 0 || !r.spend(before-f.steps) {
			return nil, false
		}
		if end >= 0 {
			f.groups[0], f.groups[1] = at, end
			return f.groups, true
		}
	}
	return nil, true
}

// matchAt returns the end of the preferred match that starts at a place, or -1.
func (f *finder) matchAt(s string, at int) int {
	for i := range f.groups {
		f.groups[i] = -1
	}
	f.choices = f.choices[:0]
	end := f.run(s, uint32(f.program.Start), at)
	for end < 0 && len(f.choices) > 0 && f.steps >= 0 {
		top := &f.choices[len(f.choices)-1]
		c := *top
		if top.high--; top.high < top.low {
			f.choices = f.choices[:len(f.choices)-1]
		}
		if c.restores {
			f.groups[c.pc] = c.low
		} else {
			end = f.run(s, c.pc, c.high)
		}
	}
	return end
}

// run follows the preferred way from an instruction to a match, whose end it returns, or to a failure.
func (f *finder) run(s string, pc uint32, at int) int {
	for f.steps--; f.steps >= 0; f.steps-- {
		inst := &f.program.Inst[pc]
		switch inst.Op {
		case syntax.InstMatch:
			return at
		case syntax.InstFail:
			return -1
		case syntax.InstNop:
		case syntax.InstAlt, syntax.InstAltMatch:
			from := at
			if f.program.Inst[inst.Out].Out == pc { // a greedy loop of one instruction takes all that it can at once
				for takes := &f.takes[inst.Out]; at < len(s) && takes.has(s[at]); {
					at++
				}
			}
			f.steps -= at - from
			f.remember(choice{pc: inst.Arg, low: from, high: at})
		case syntax.InstCapture:
			f.remember(choice{pc: inst.Arg, restores: true, low: f.groups[inst.Arg], high: f.groups[inst.Arg]})
			f.groups[inst.Arg] = at
		case syntax.InstEmptyWidth:
			if !inst.MatchEmptyWidth(byteAt(s, at-1), byteAt(s, at)) {
				return -1
			}
		default:
			size := f.read(pc, s[at:])
			if size == 0 {
				return -1
			}
			at += size
		}
		pc = inst.Out
	}
	return -1
}

func (f *finder) remember(c choice) {
	if f.choices = append(f.choices, c); len(f.choices) > maxChoices {
		f.steps = -1
	}
}

// read returns the size of the character at the start of s if an instruction accepts it, or else zero.
func (f *finder) read(pc uint32, s string) int {
	switch {
	case s == "":
		return 0
	case s[0] < utf8.RuneSelf:
		return int(truth(f.takes[pc].has(s[0])))
	}
	char, size := utf8.DecodeRuneInString(s)
	return size * int(truth(f.program.Inst[pc].MatchRune(char)))
}

// byteAt stands for the character there, since ^, $ and \b tell only ASCII ones apart.
func byteAt(s string, at int) rune {
	if at < 0 || at >= len(s) {
		return textEdge
	}
	return rune(s[at])
}
