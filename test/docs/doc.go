// Package docs tests every Markdown file of the repository: each link resolves, and each
// fenced block is run or checked. A block that no rule below covers fails the test.
//
// To test one page, name it with "-" in the place of "/":
//
//	go test ./test/docs -run 'TestPages/docs-cli.md'
//	go test ./test/docs -tags slow -run 'TestTutorial/docs-how-to-crash.md'
//
// With -rewrite, output that a page shows in full is brought up to date.
//
// # Links
//
// Each relative link must lead to a file, and its #anchor to a heading of that file. So must
// each path of a page that source code names. docs/README.md must link to every page in docs/.
//
// # Blocks
//
// The blocks of a page are followed in order, in one folder. That folder is empty but for links
// to the repository's bench, docs, examples and scenarios. The fence's language chooses the rule:
//
//   - console: each line that starts with "$ " is run by a shell. The lines after it are compared
//     with its standard output or, if it has none and fails, with its standard error. A line of
//     "..." stands for any lines, and a command with nothing after it may print anything. A command
//     must exit with 0, unless its output is shown or it ends in a comment such as "# exits 1".
//   - sh: each line is such a command, with no output shown.
//   - yaml: a whole Scenario is run, and must pass. If a command of the page names its file, that
//     command runs it instead. A part of a scenario, which is a map of top-level keys or a list of
//     steps, must fit the JSON Schema. A built-in Kubernetes object must decode strictly. A
//     GitHub Actions workflow is given to actionlint, and its steps are run; see runWorkflow.
//   - go: the lines must be taken from one Go file of the repository, in order. Indentation does not
//     count, and a line of "// ..." stands for any lines.
//   - json: it must be a value, or the members of an object.
//   - diff: it is one hunk, after a line "--- FILE", and is applied to that file.
//   - text: this is for diagrams, excerpts of output and synopses. It may hold no command that a
//     reader could paste, that is, no "$ " prompt and no ctrlsim arguments without a placeholder.
//
// A yaml or go block whose first line is a comment with only a file's path is saved under that
// path for later commands. Such a Go file needs no source: a later go command must compile it.
//
// Two kinds of command are not run, because they are the repository's own suites. For "make X", the
// target must exist, and .ci/run or "make test-long" must reach it. For "go test" outside the
// tutorial's project, the packages must exist.
//
// # Markers
//
// An HTML comment on the line before a fence changes the rule for that block:
//
//	<!-- suite: tutorial -->
//	<!-- suite: real-bug -->
//	<!-- suite: long -->
//
// The block is run by a slower suite. "make test-tutorial" follows a page's tutorial blocks in a
// copy of examples/guestbook in which "ctrlsim init" has been run, so they can use programs. That
// is the default suite of docs/tutorial.md and docs/how-to/, where "suite: quick" gives a block
// back to "make test". "make test-real-bug" has Argo Rollouts v1.7.2 and v1.8.5. "make
// test-docs-long" may build any example, and has bin/gallery and bin/cert-manager. Those two belong
// to "make test-long", and CI leaves them out.
//
//	<!-- covered by: make test-e2e -->
//	<!-- covered by: cmd/manager/main_test.go -->
//
// The block cannot be run here, as with kubectl or a benchmark, and that suite or test stands in
// for it. The suite must be one that .ci/run or "make test-long" reaches, and the test's file must
// name the page. The block's make targets must still exist, and it may hold no ctrlsim command.
//
//	<!-- from: test/sim/install.yaml -->
//
// The block is an excerpt of that file, in the page's folder or else in the repository.
package docs
