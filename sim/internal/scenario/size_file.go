package scenario

import (
	"errors"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// This file bounds the work that all the variants in one file add up to.

// checkWrittenSize needs only the text.
func checkWrittenSize(docs []*Node) error {
	variants, values := 0, 0
	for _, root := range docs {
		count := len((&File{root: root}).Variants())
		if variants += count; variants > maxVariants {
			return tooLarge(variantsPos(root), "the file has more than the limit of %d scenarios and variants; split it, or sweep a param with --set", maxVariants)
		}
		if values += count * baseWeight(root); values > maxFileRead {
			return tooMuchRead(root)
		}
	}
	return nil
}

// baseWeight counts the values of a scenario that every variant has to read.
func baseWeight(root *Node) int { return weight(Without(root, "variants")) }

func variantsPos(root *Node) input.Pos {
	if key := FirstOf(root, "variants"); key != nil {
		return key.Pos
	}
	return root.Pos
}

func tooMuchRead(root *Node) error {
	return tooLarge(variantsPos(root), "the variants, each with its whole scenario and the files that it applies, come to more than the limit of %d values; use fewer variants or a smaller base", maxFileRead)
}

// CheckSize refuses the scenarios of one file if a variant expands past the
// limits, or all of them together do. It leaves other mistakes to Plan.
func CheckSize(scenarios []*File) error {
	if len(scenarios) == 0 {
		return nil
	}
	var total variantSize
	files := scenarios[0].newFileCache()
	for _, f := range scenarios {
		names := f.Variants()
		var base variantSize
		for i, name := range names {
			variant, err := f.variant(name)
			if err != nil {
				return err
			}
			size := base
			if i == 0 || variant.Get("params") != nil || len(uses(variant)) > 0 {
				if size, err = f.measure(variant, files); errors.As(err, new(sizeError)) {
					return err
				}
			}
			if i == 0 {
				// Counting this for all at once refuses a large base before any other variant is read.
				base = size
				total.read += len(names) * (baseWeight(f.root) + base.read)
			}
			total.read, total.played = total.read+max(0, size.read-base.read), total.played+size.played
			switch {
			case total.read > maxFileRead:
				return tooMuchRead(f.root)
			case total.played > maxFilePlayed:
				return tooLarge(variantsPos(f.root), "the file's scenarios and variants expand to more than the limit of %d values in all; split the file", maxFilePlayed)
			}
		}
	}
	return nil
}

// variantSize counts the values that a variant takes from params and other
// files, and those that its steps and reactions expand to.
type variantSize struct{ read, played int }

func (f *File) measure(variant *Node, files *fileCache) (variantSize, error) {
	r, _, root, err := f.open(Input{measuring: true}, variant, files)
	if err != nil {
		return variantSize{}, err
	}
	// A step's files may lie in a program's module. Mistakes in the programs are left to Plan.
	trial := r.Reader
	sectionReader{&trial}.readPrograms(root.Get("programs"))
	r.chargeChanges(r.compileSteps(f.root.Get("timeline")), f.root.Get("reactions"))
	size := variantSize{read: r.params.spent, played: r.budget.values}
	for _, values := range r.budget.files {
		size.read += values
	}
	return size, r.err
}
