package sqllogic

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"
)

func TestRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.slt")
	for name, text := range map[string]string{
		path: "# note\r\nstatement error no such\r\nA\r\nB\r\n\r\nonlyif mysql # why\nquery I\nC\n----\n1\n\n" +
			"skipif mysql\nquery IT rowsort label-1\nD\n----\n1\tx\n\ninclude a.slt.inc",
		path + ".inc": "statement ok\nE",
	} {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := Read(path)
	want := []Record{
		{Path: path, Line: 2, SQL: "A\nB", Fails: true, Message: "no such"},
		{Path: path, Line: 13, SQL: "D", Types: "IT", Sort: "rowsort", Result: []string{"1\tx"}},
		{Path: path + ".inc", Line: 1, SQL: "E"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFormat(t *testing.T) {
	for _, c := range []struct {
		value  any
		letter byte
		want   string
	}{
		{nil, 'I', "NULL"}, {"", 'T', "(empty)"}, {true, 'I', "1"}, {true, 'T', "true"}, {-2.9, 'I', "-2"},
		{-0.5, 'I', "0"}, {"12345678901234567890.9", 'I', "12345678901234567890"}, {"1.23456", 'R', "1.235"},
		{int64(2), 'R', "2.000"}, {math.Inf(1), 'R', "inf"}, {"007", 'T', "007"},
		{time.Date(2024, 2, 29, 1, 2, 3, 5e8, time.UTC), 'T', "2024-02-29 01:02:03.5"},
	} {
		if got := format(c.value, c.letter, ""); got != c.want {
			t.Errorf("%v as %c: got %s, want %s", c.value, c.letter, got, c.want)
		}
	}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		sort   string
		result []string
		same   bool
	}{
		{"nosort", []string{"3\t1", "2\t4"}, true},
		{"nosort", []string{"3\t1"}, false},
		{"nosort", nil, false},
		{"rowsort", []string{"2", "4", "3", "1"}, true},
		{"rowsort", []string{"3\t1", "2\t4"}, false},
		{"valuesort", []string{"4 values hashing to 302c28003d487124d97c242de94da856"}, true},
		{"rowsort", []string{"4 values hashing to 302c28003d487124d97c242de94da856"}, false},
	} {
		err := Record{Types: "II", Sort: c.sort, Result: c.result}.compare([][]string{{"3", "1"}, {"2", "4"}})
		if (err == nil) != c.same {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestJudge(t *testing.T) {
	record := Record{Fails: true, Message: "e"}
	for _, wrong := range []error{nil, errors.New("x"), errors.New("internal error"), context.DeadlineExceeded} {
		if record.judge(wrong) == nil {
			t.Errorf("%v passes as the expected error", wrong)
		}
	}
	if err := record.judge(errors.New("expected")); err != nil {
		t.Error(err)
	}
}
