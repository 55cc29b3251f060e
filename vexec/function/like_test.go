package function

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

func TestLikeAgreesWithRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	like, err := Resolve("like", types.Varchar, types.Varchar)
	if err != nil {
		t.Fatal(err)
	}
	var in, source, out vector.Vector
	run := like.NewKernel(nil)
	for range 1500 {
		pattern := randomText(rng, 7, "a", "b", "ab", "é", "%", "%", "%", "_")
		want := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$")
		texts := vector.Reset[string](&in, types.Varchar, 40)
		for i := range texts {
			texts[i] = in.KeepString(randomText(rng, 2+i*i/16, "a", "b", "é", "cccc"))
		}
		source.SetConstant(types.NewString(types.Varchar, pattern), len(texts))
		if err := run(&out, []*vector.Vector{&in, &source}, len(texts)); err != nil {
			t.Fatal(err)
		}
		prefix, enough := like.Prefix(pattern)
		for i, s := range texts {
			got, starts := out.Value(i).Bool(), strings.HasPrefix(s, prefix)
			if got != want.MatchString(s) || got && !starts || !got && starts && enough {
				t.Fatalf("%q LIKE %q gives %v, with the prefix %q", s, pattern, got, prefix)
			}
		}
	}
}
