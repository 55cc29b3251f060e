package ast

import (
	"reflect"
	"strings"
)

// Equal reports whether two expressions are written alike, wherever they stand and
// whatever the case of their names.
func Equal(a, b Expr) bool { return equalValues(reflect.ValueOf(a), reflect.ValueOf(b)) }

func equalValues(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return !a.IsValid() && !b.IsValid()
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		return equalValues(a.Elem(), b.Elem())
	case reflect.String:
		return strings.EqualFold(a.String(), b.String())
	case reflect.Struct:
		return equalStructs(a, b)
	case reflect.Slice:
		equal := a.Len() == b.Len()
		for i := 0; equal && i < a.Len(); i++ {
			equal = equalValues(a.Index(i), b.Index(i))
		}
		return equal
	}
	return a.Equal(b)
}

func equalStructs(a, b reflect.Value) bool {
	switch x := a.Interface().(type) {
	case Pos:
		return true
	case Literal:
		y := b.Interface().(Literal)
		return x.Kind == y.Kind && x.Text == y.Text
	case SelectItem:
		y := b.Interface().(SelectItem)
		return Equal(x.Expr, y.Expr) && strings.EqualFold(x.Alias.Text, y.Alias.Text)
	}
	for i := range a.NumField() {
		if !equalValues(a.Field(i), b.Field(i)) {
			return false
		}
	}
	return true
}
