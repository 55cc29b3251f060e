package install

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/riffledb/riffle"

var fromGit = flag.Bool("git", false, "install the checkout's last commit through git, which needs a module proxy")

// writeExample puts the README's program in a new folder, and returns that.
func writeExample(t *testing.T) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(blocks(t, "go")[0].text), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func run(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, &stderr)
	}
	return string(out)
}

func TestInstallFromGit(t *testing.T) {
	if !*fromGit {
		t.Skip("run with -git")
	}
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir, commit := writeExample(t), strings.TrimSpace(run(t, ".", nil, "git", "rev-parse", "HEAD"))
	// A copy with one branch lets go find the commit even if the checkout's HEAD is detached.
	remote := filepath.Join(t.TempDir(), "riffle.git")
	run(t, ".", nil, "git", "init", "--quiet", "--bare", "--initial-branch=main", remote)
	run(t, checkout, nil, "git", "push", "--quiet", remote, "HEAD:refs/heads/main")
	env := []string{
		"CGO_ENABLED=0", "GOPRIVATE=" + module, "GOBIN=" + dir, "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=url.file://" + filepath.ToSlash(remote) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GIT_CONFIG_KEY_1=protocol.file.allow", "GIT_CONFIG_VALUE_1=always",
	}
	run(t, dir, env, "go", "mod", "init", "example")
	run(t, dir, env, "go", "get", module+"/driver@"+commit)
	run(t, dir, env, "go", "mod", "tidy")
	if got, want := run(t, dir, env, "go", "run", "."), blocks(t, "text")[0].text; got != want {
		t.Errorf("the example printed\n%swant\n%s", got, want)
	}
	// An adapter's replace line does not count for its users, so the version that it requires must exist.
	run(t, dir, env, "go", "get", module+"/driver/gormriffle@"+commit, module+"/driver/migrateriffle@"+commit)
	run(t, dir, env, "go", "install", module+"/cmd/shell@"+commit)
	if got := run(t, dir, nil, filepath.Join(dir, "shell"), "-csv", "-c",
		"SELECT 6 * 7 AS answer"); got != "answer\n42\n" {
		t.Errorf("the installed shell printed %q", got)
	}
}
