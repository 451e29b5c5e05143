package app

import (
	"reflect"
	"testing"
)

func TestSplitValues(t *testing.T) {
	for list, want := range map[string][]string{
		"10":               {"10"},
		"10, 100,1000":     {"10", "100", "1000"},
		"[a, b],[c]":       {"[a, b]", "[c]"},
		"{a: 1, b: [2,3]}": {"{a: 1, b: [2,3]}"},
		`"a,b",c`:          {`"a,b"`, "c"},
		`"a\",b",c`:        {`"a\",b"`, "c"},
		`'it''s, so',c`:    {`'it''s, so'`, "c"},
		`it's,hers`:        {`it's`, "hers"},
		`["]",a],b`:        {`["]",a]`, "b"},
	} {
		if got := splitValues(list); !reflect.DeepEqual(got, want) {
			t.Errorf("splitValues(%s) = %q, want %q", list, got, want)
		}
	}
}

func TestSweepCombinesTheParamsThatAScenarioHas(t *testing.T) {
	s, err := parseSweep([]string{"a=1,2", "other=7,8", "b=x,y"})
	if err != nil {
		t.Fatal(err)
	}
	want := []map[string]string{{"a": "1", "b": "x"}, {"a": "1", "b": "y"}, {"a": "2", "b": "x"}, {"a": "2", "b": "y"}}
	if got := s.over([]string{"b", "a"}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := s.over(nil); len(got) != 1 || got[0] != nil {
		t.Errorf("a scenario without these params got %v, want one nil set", got)
	}
}

func TestGoRunIsRecognized(t *testing.T) {
	const hash = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	for path, want := range map[string]bool{
		"/tmp/go-build123/b001/exe/ctrlsim":         true,
		"/cache/go-build/01/" + hash + "-d/ctrlsim": true,
		"/home/go-build/bin/ctrlsim":                false,
	} {
		if got := goRun.MatchString(path); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
}
