package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/peterh/liner"

	riffle "github.com/riffledb/riffle/driver"
)

const (
	firstPrompt = "riffle> "
	morePrompt  = "   ...> "
)

// interact reads from the terminal until the user leaves. An error ends only its statement.
func (s *shell) interact(dsn string) (err error) {
	editor := liner.NewLiner()
	defer func() { err = errors.Join(err, editor.Close()) }()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	editor.SetTabCompletionStyle(liner.TabPrints)
	editor.SetWordCompleter(s.complete)
	loadHistory(editor)
	defer saveHistory(editor)

	if strings.HasPrefix(dsn, inMemory) {
		dsn = "a database in memory, which ends with the shell"
	}
	if err := s.printf("Riffle %s, on %s.\nEnter .help for help.\n", riffle.Version(), dsn); err != nil {
		return err
	}
	for {
		switch err := s.readAndRun(editor); {
		case errors.Is(err, errQuit):
			return nil
		case errors.Is(err, errNoTerminal):
			return err
		case err != nil && !errors.Is(err, liner.ErrPromptAborted):
			printError(s.stderr, err)
		}
	}
}

var errNoTerminal = errors.New("cannot read from the terminal")

// readAndRun reads a dot command or lines of SQL up to the end of a statement, and runs them.
func (s *shell) readAndRun(editor *liner.State) error {
	var lines []string
	for prompt := firstPrompt; ; prompt = morePrompt {
		line, err := readLine(editor, prompt)
		switch {
		case errors.Is(err, io.EOF):
			_ = s.printf("\n") // This only moves off the prompt's line.
			return errQuit
		case errors.Is(err, liner.ErrPromptAborted):
			return err
		case err != nil:
			return errors.Join(errNoTerminal, err)
		}
		lines = append(lines, line)
		text := strings.Join(lines, "\n")
		if strings.HasPrefix(strings.TrimSpace(text), ".") || isComplete(text) {
			remember(editor, lines)
			return interruptible(func(ctx context.Context) error {
				return s.runScript(ctx, "", strings.NewReader(text))
			})
		}
	}
}

func readLine(editor *liner.State, prompt string) (string, error) {
	line, err := editor.Prompt(prompt)
	if errors.Is(err, liner.ErrNotTerminalOutput) {
		return "", errors.New("the prompt needs the terminal for output too; use -c or a pipe to redirect results")
	}
	return line, err
}

// remember adds a statement to the history, as one line if that keeps its meaning.
func remember(editor *liner.State, lines []string) {
	joinable := true
	for i := range lines[:len(lines)-1] {
		// Unless a semicolon could end the text here, the line ends in a string or a comment.
		joinable = joinable && !strings.Contains(lines[i], "--") && isComplete(strings.Join(lines[:i+1], "\n")+";")
	}
	if joinable {
		lines = []string{strings.Join(lines, " ")}
	}
	for _, line := range lines {
		if strings.TrimSpace(line) != "" {
			editor.AppendHistory(line)
		}
	}
}

// historyPath is empty if there is to be no history file.
func historyPath() string {
	if path, ok := os.LookupEnv("RIFFLE_HISTORY"); ok {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".riffle_history")
}

// The history is a convenience, so the shell carries on when its file fails.

func loadHistory(editor *liner.State) {
	if file, err := os.Open(historyPath()); err == nil {
		_, _ = editor.ReadHistory(file)
		_ = file.Close()
	}
}

func saveHistory(editor *liner.State) {
	if file, err := os.OpenFile(historyPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
		_, _ = editor.WriteHistory(file)
		_ = file.Close()
	}
}
