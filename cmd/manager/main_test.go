package main

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func configFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return "--config=" + path
}

func mustParse(t *testing.T, args ...string) config {
	t.Helper()
	inv, err := parse(args, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return inv.config
}

func TestFlagWinsOverFileAndFileOverDefault(t *testing.T) {
	const clean = "systems: [health]\nlogLevel: debug\nmetricsAddress: ':1'\naccounts:\n  creationGap: 1m\n"
	want := defaultConfig()
	want.Systems, want.LogLevel, want.MetricsAddress = []string{"accounts", "reservations"}, slog.LevelDebug, ":2"
	want.Accounts.CreationGap.Duration = time.Minute
	for name, text := range map[string]string{
		"clean":           clean,
		"from Windows":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"empty documents": "---\n# nothing\n---\n" + clean + "health:\naws: {}\n---\n",
	} {
		got := mustParse(t, "--metrics-bind-address=:2", configFile(t, text), "--systems", "accounts, reservations")
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestPrintedAndDeployedConfigsAreTheDefaults(t *testing.T) {
	var printed bytes.Buffer
	if code := run(t.Context(), []string{"--print-config"}, &printed, io.Discard); code != 0 || !strings.Contains(printed.String(), "creationGap: 30s") {
		t.Fatalf("exit %d after printing %s", code, &printed)
	}
	for _, arg := range []string{configFile(t, printed.String()), "--config=../../controller/config/manager/config.yaml"} {
		if got := mustParse(t, arg); !reflect.DeepEqual(got, defaultConfig()) {
			t.Errorf("%s gives %+v", arg, got)
		}
	}
}

func TestBadInput(t *testing.T) {
	for want, args := range map[string][]string{
		"config.yaml:3: accounts.creationgap: there is no such setting": {configFile(t, "accounts:\n  fedRAMP: true\n  creationgap: 1s\n")},
		`config.yaml:2: accounts.creationGap: time: invalid duration`:   {configFile(t, "accounts:\n  creationGap: soon\n")},
		`line 2: mapping key "systems" already defined`:                 {configFile(t, "systems: [health]\nsystems: []\n")},
		"line 1: cannot unmarshal !!seq":                                {configFile(t, "[health]")},
		"accounts: limitRetry must be above zero":                       {configFile(t, "accounts: {limitRetry: 0s}")},
		"leaseDuration must exceed renewDeadline":                       {configFile(t, "leaderElection: {leaseDuration: 5s}")},
		"renewDeadline must exceed 1.2 times retryPeriod":               {configFile(t, "leaderElection: {renewDeadline: 6s, retryPeriod: 5s}")},
		"in the whole seconds that a Lease stores":                      {configFile(t, "leaderElection: {leaseDuration: 10900ms}")},
		`leaderElection: namespace is "My_Space"`:                       {"--leader-election-namespace=My_Space"},
		`metricsAddress: "8080" is not host:port`:                       {"--metrics-bind-address=8080"},
		`probeAddress: ":99999" is not host:port`:                       {"--health-probe-bind-address=:99999"},
		`the region is "us-gov-east-1", but AWS creates no accounts`:    {"--aws-region=us-gov-east-1"},
		"no such file":                          {"--config=absent.yaml"},
		`"acounts" is not one of accounts,`:     {"--systems=acounts"},
		"none is switched on":                   {"--systems="},
		`"example" is not an http or https URL`: {"--aws-endpoint=example"},
		"not defined: -metrics (see --help)":    {"--metrics"},
		`unexpected argument "false"`:           {"--leader-elect", "false"},
	} {
		// With --print-config, input that is wrongly accepted still starts nothing.
		var stderr bytes.Buffer
		code := run(t.Context(), append([]string{"--print-config"}, args...), io.Discard, &stderr)
		if code != exitBadInput || !strings.Contains(stderr.String(), want) {
			t.Errorf("%v: exit %d with %q, want %d with %q", args, code, &stderr, exitBadInput, want)
		}
	}
}

func TestGovCloudIsRefusedOnlyWhereAccountsAreCreated(t *testing.T) {
	t.Setenv("AWS_REGION", "us-gov-west-1")
	t.Setenv("AWS_ACCESS_KEY_ID", "test")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "test")
	if _, err := parse(nil, io.Discard); !errors.Is(err, errGovCloud) {
		t.Errorf("the environment's region gave %v", err)
	}
	if _, err := (awsConfig{StaticCredentials: true}).organizations(t.Context()); !errors.Is(err, errGovCloud) {
		t.Errorf("the client's region gave %v", err)
	}
	mustParse(t, "--systems=health")
	mustParse(t, "--aws-region=us-east-1")
}

func TestStaticCredentialsMustBeGiven(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AZURE_ACCESS_TOKEN", "")
	if _, err := (awsConfig{StaticCredentials: true}).organizations(t.Context()); err == nil {
		t.Error("AWS: no error")
	}
	if _, err := (azureConfig{StaticCredentials: true}).credential(); err == nil {
		t.Error("Azure: no error")
	}
}

func TestTheManualNamesEveryFlagAndItsExampleParses(t *testing.T) {
	data, err := os.ReadFile("../../docs/deploying.md")
	if err != nil {
		t.Fatal(err)
	}
	page := string(data)
	new(invocation).flags().VisitAll(func(f *flag.Flag) {
		if !strings.Contains(page, "`--"+f.Name+"`") {
			t.Errorf("--%s is not in the manual", f.Name)
		}
	})
	_, example, _ := strings.Cut(page, "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	if got := mustParse(t, configFile(t, example)); !got.Accounts.FedRAMP {
		t.Errorf("the example gives %+v", got)
	}
}
