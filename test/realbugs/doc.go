// Package realbugs runs the scenarios of examples/real-bugs, for `make real-bugs`.
//
// To add a bug of an operator:
//
//   - Give each of its two versions a module, examples/real-bugs/OPERATOR/VERSION, whose
//     go.mod has the operator's main package as a tool.
//   - Write examples/real-bugs/OPERATOR/NUMBER-words.yaml, with the report's number. Its
//     description is the symptom, and then the report's URL.
//   - Let the param `version` choose the program's dir. It is the mended version by default.
//     The variant `had-it` sets the other, and lists under `fails` what that must fail.
//   - For a race, let a `fault` or `restart` step of that file bring it about. Then `explore`
//     must find the failure without those steps.
//
// Any other scenario in an operator's folder, such as the install that the bugs extend, must pass.
// `make real-bugs BUG=OPERATOR/NUMBER` runs one bug, and writes its row in docs/gallery.md.
package realbugs
