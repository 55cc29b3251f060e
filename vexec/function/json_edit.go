package function

import (
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// An edit changes what a path leads to.
type edit struct {
	add, replace bool
	// value is the new JSON, or "" to remove the old.
	value string
}

func editing(e edit) overload {
	return fnNullable(document, func(r *row, args []types.Value) string {
		doc, e := args[0].Text(), e
		for pairs := args[1:]; len(pairs) > 0; pairs = pairs[2:] {
			if args[0].IsNull() || pairs[0].IsNull() {
				r.null()
				return ""
			}
			if e.value = pairs[1].Text(); pairs[1].Type != types.Varchar || !types.ValidJSON(e.value) {
				e.value = string(AppendJSON(nil, pairs[1]))
			}
			doc = e.at(r, doc, pairs[0].String())
		}
		return doc
	}, types.JSON, anyType, anyType, anyType).variadic().refined(checkPairs(1))
}

func jsonRemove(r *row, args []types.Value) string {
	doc := args[0].Text()
	for _, path := range args[1:] {
		doc = edit{replace: true}.at(r, doc, path.Text())
	}
	return foundJSON(r, doc)
}

func (e edit) at(r *row, doc, source string) string {
	path, _ := compiled(r, source, compilePath)
	return r.keep(appendMinified(r.scratch(), e.apply(trimJSON(doc), path)))
}

// apply returns doc after the edit. Before and after, a value that is missing is "".
func (e edit) apply(doc string, path []pathStep) string {
	switch {
	case doc == "" && !e.add, len(path) == 0 && doc != "" && !e.replace:
		return doc
	case len(path) == 0:
		return e.value
	case doc == "" && path[0].inObject:
		doc = "{}"
	case doc == "":
		doc = "[]"
	}
	step := path[0]
	if !step.suits(doc) {
		return doc
	}
	edited, ahead, found := []byte(doc[:1]), step.place(doc), false
	for key, value := range members(doc) {
		if !found && (key == "" && ahead == 0 || key != "" && unquote(key) == step.key) {
			value, found = e.apply(value, path[1:]), true
		}
		edited, ahead = appendMember(edited, key, value), ahead-1
	}
	switch {
	case !found && isObject(doc):
		edited = appendMember(edited, string(appendQuoted(nil, step.key)), e.apply("", path[1:]))
	case !found && ahead == 0:
		edited = appendMember(edited, "", e.apply("", path[1:]))
	}
	return vector.AsString(append(edited, doc[len(doc)-1]))
}

// appendMember appends nothing for a missing value, and no key to an array.
func appendMember(dst []byte, key, value string) []byte {
	if value == "" {
		return dst
	}
	if dst = separate(dst); key != "" {
		dst = append(append(dst, key...), ':')
	}
	return append(dst, value...)
}

func jsonMergePatch(r *row, args []types.Value) string {
	doc := trimJSON(args[0].Text())
	for _, patch := range args[1:] {
		doc = mergePatch(doc, trimJSON(patch.Text()))
	}
	return foundJSON(r, doc)
}

// mergePatch puts the members that the patch names after the others, as DuckDB does.
func mergePatch(doc, patch string) string {
	if !isObject(patch) {
		return patch
	}
	old := map[string]string{}
	for key := range members(patch) {
		old[unquote(key)] = ""
	}
	merged := []byte{'{'}
	for key, value := range members(doc) {
		if key == "" {
			break
		}
		if _, patched := old[unquote(key)]; patched {
			old[unquote(key)] = value
		} else {
			merged = appendMember(merged, key, value)
		}
	}
	for key, value := range members(patch) {
		if value != "null" {
			merged = appendMember(merged, key, mergePatch(old[unquote(key)], value))
		}
	}
	return vector.AsString(append(merged, '}'))
}

// appendStripped appends doc without the members of its objects that are null.
func appendStripped(dst []byte, doc string) []byte {
	if !isObject(doc) && !isArray(doc) {
		return appendMinified(dst, doc)
	}
	dst = append(dst, doc[0])
	for key, value := range members(doc) {
		if key == "" {
			dst = appendStripped(separate(dst), value)
		} else if value != "null" {
			dst = appendStripped(append(appendMinified(separate(dst), key), ':'), value)
		}
	}
	return append(dst, doc[len(doc)-1])
}
