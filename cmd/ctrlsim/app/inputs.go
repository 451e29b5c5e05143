package app

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/sim"
)

// inputs are the files that a command reads, for guard to keep its outputs off.
// A file that cannot be found is left out: whatever reads it tells of that.
type inputs []inputFile

type inputFile struct {
	name string
	info fs.FileInfo
}

func inputsAt(paths ...string) (found inputs) {
	for _, name := range paths {
		if info, err := os.Stat(name); err == nil {
			found = append(found, inputFile{name, info})
		}
	}
	return found
}

// inputsIn gives the YAML files in and below a folder, but for hidden ones.
func inputsIn(folder fs.FS, prefix string) (found inputs) {
	_ = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		if err != nil || hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if extension := strings.ToLower(path.Ext(name)); !hidden && (extension == ".yaml" || extension == ".yml") {
			if info, err := fs.Stat(folder, name); err == nil {
				found = append(found, inputFile{filepath.Join(prefix, name), info})
			}
		}
		return nil
	})
	return found
}

// inputsOf gives the files and folders among args, and the systems' own files, if those are on disk.
func inputsOf(args []string, all systems) (found inputs) {
	for _, arg := range args {
		found = slices.Concat(found, inputsAt(arg), inputsIn(os.DirFS(arg), arg))
	}
	for _, system := range all {
		for _, folder := range []fs.FS{system.CRDs, system.RBAC, system.Webhooks, system.Scenarios} {
			if folder != nil {
				found = append(found, inputsIn(folder, "")...)
			}
		}
	}
	return found
}

// readBySteps gives the files on disk that the tasks' scenarios name, in any variant.
func readBySteps(tasks []task) (found inputs) {
	for len(tasks) > 0 {
		first, jobs := tasks[0], []supervise.Job(nil)
		for ; len(tasks) > 0 && tasks[0].choice.Scenario == first.choice.Scenario; tasks = tasks[1:] {
			jobs = append(jobs, tasks[0].Job)
		}
		if first.choice.embedded {
			continue
		}
		for _, variant := range first.choice.Variants() {
			if !slices.ContainsFunc(jobs, func(j supervise.Job) bool { return j.Variant == variant }) {
				jobs = append(jobs, supervise.Job{Variant: variant})
			}
		}
		files, _ := first.choice.filesRead(jobs...) // the command has validated them before
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if !filepath.IsAbs(name) { // as a module's files are
				name = filepath.Join(filepath.Dir(first.Source.File), name)
			}
			found = append(found, inputsAt(name)...)
		}
	}
	return found
}

// filesRead gives the files that a scenario's steps read in jobs, by their paths
// from the scenario. A param can be part of a path, so only planning a job shows them.
func (c choice) filesRead(jobs ...supervise.Job) (map[string][]byte, error) {
	files, read := map[string][]byte{}, c.source().Reader(c.system)
	scenario, err := c.source().Load(func(relative string) ([]byte, error) {
		data, err := read(relative)
		if err == nil {
			files[relative] = data
		}
		return data, err
	})
	if err == nil {
		for _, job := range jobs {
			err = cmp.Or(err, sim.Validate(c.system, scenario, job.Options(), withoutBuilding))
		}
	}
	return files, err
}
