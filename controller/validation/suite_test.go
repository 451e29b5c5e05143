package validation

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestValidation(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "validation")
}

var ctx = context.Background()

var _ = DescribeTable("settings that cannot work are named",
	func(change func(*Settings), want string) {
		settings := DefaultSettings()
		Expect(settings.Validate()).To(Succeed())
		change(&settings)
		Expect(settings.Validate()).To(MatchError(ContainSubstring(want)))
	},
	Entry(nil, func(s *Settings) { s.Endpoint = "http://arm.example" }, "endpoint"),
	Entry(nil, func(s *Settings) { s.Endpoint = "arm.example" }, "endpoint"),
	Entry(nil, func(s *Settings) { s.Cooldown.Duration = 0 }, "cooldown"),
	Entry(nil, func(s *Settings) { s.UnknownTolerance = -1 }, "unknownTolerance"),
	Entry(nil, func(s *Settings) { s.Workers = 0 }, "workers"),
)
