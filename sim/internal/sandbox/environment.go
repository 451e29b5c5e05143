package sandbox

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
)

const kubeconfig = `apiVersion: v1
kind: Config
clusters: [{name: ctrlsim, cluster: {server: %q}}]
users: [{name: manager, user: {}}]
contexts: [{name: ctrlsim, context: {cluster: ctrlsim, user: manager, namespace: %q}}]
current-context: ctrlsim
`

// takeEnvironment makes every usual way to a kubeconfig lead to the simulated
// cluster, and the home folder with its cloud credentials an empty one.
func (s *Sandbox) takeEnvironment(settings Settings) error {
	home, err := os.MkdirTemp("", "ctrlsim-home-")
	if err != nil {
		return err
	}
	s.undo = append(s.undo, func() { _ = os.RemoveAll(home) })
	file := filepath.Join(home, clientcmd.RecommendedHomeDir, clientcmd.RecommendedFileName)
	if err := errors.Join(
		os.Mkdir(filepath.Dir(file), 0o700),
		os.WriteFile(file, fmt.Appendf(nil, kubeconfig, settings.Server, settings.Namespace), 0o600),
	); err != nil {
		return err
	}
	replace(s, &clientcmd.RecommendedHomeFile, file)
	if f := flag.Lookup(config.KubeconfigFlagName); f != nil && f.Value.String() != "" {
		before := f.Value.String()
		s.undo = append(s.undo, func() { _ = f.Value.Set(before) })
		if err := f.Value.Set(file); err != nil {
			return err
		}
	}

	env := map[string]string{"HOME": home, "USERPROFILE": home, "AWS_EC2_METADATA_DISABLED": "true"}
	maps.Copy(env, settings.Env)
	env[clientcmd.RecommendedConfigPathEnvVar] = file
	env["KUBERNETES_SERVICE_HOST"] = ""
	// Without this, rand.Seed does nothing.
	env["GODEBUG"] = strings.TrimPrefix(os.Getenv("GODEBUG")+",randseednop=0", ",")
	for name, value := range env {
		before, wasSet := os.LookupEnv(name)
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("setting %q: %w", name, err)
		}
		s.undo = append(s.undo, func() {
			if _ = os.Unsetenv(name); wasSet {
				_ = os.Setenv(name, before)
			}
		})
	}
	return nil
}
