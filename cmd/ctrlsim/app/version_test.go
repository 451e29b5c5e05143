package app

import (
	"runtime/debug"
	"testing"
)

func TestTheVersionHasCtrlsimsCommitOnce(t *testing.T) {
	const own, commit = "github.com/ctrlsim/ctrlsim", "0123456789abcdef0123456789abcdef01234567"
	for _, c := range []struct{ main, version, commit, modified, want string }{
		{own, "(devel)", commit, "false", "(devel), commit " + commit},
		{own, "v1.2.0", commit, "true", "v1.2.0, commit " + commit + " with local changes"},
		{own, "v0.0.0-20260101000000-0123456789ab", commit, "false", "v0.0.0-20260101000000-0123456789ab"},
		{own, "(devel)", "", "", "(devel)"},
		{"example.com/harness", "v3.0.0", commit, "false", "(devel)"},
	} {
		info := &debug.BuildInfo{
			Main:     debug.Module{Path: c.main, Version: c.version},
			Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: c.commit}, {Key: "vcs.modified", Value: c.modified}},
		}
		if got := ownVersion(info); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
