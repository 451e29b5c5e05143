package endstate

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// This file has all that is judged by a name or by the look of a value.

var (
	// readOperation names a call that changes nothing.
	readOperation = regexp.MustCompile(`(?i)^(get|head|options|list|describe|read|look|find|check|query|search|watch|fetch|resolve|validate|verify|probe|ping|poll|status|health|exists|has)`)
	// idempotentOperation names a call that does no more for being made twice.
	idempotentOperation = regexp.MustCompile(`(?i)^(put|patch|update|modify|set($|[^u])|ensure|upsert|apply|sync|delete|remove|deregister|unregister|revoke|release|tag|untag|enable|disable|attach|detach)`)
	// signIn names a call by which a process gets its own session.
	signIn = regexp.MustCompile(`(?i)login|signin|oauth|authenticate|assumerole|session|/token$`)
	// prose names a field that is for people, and may tell how a state came about.
	prose = regexp.MustCompile(`(?i)(message|reason|description|error|details|summary)s?$`)
	// countsTries names a number that any fault may move.
	countsTries = regexp.MustCompile(`(?i)attempt|retr(y|ies)|tries|fail|error|restart|reconcil|backoff|sync|poll|duration|elapsed|latency|seconds|millis`)
	// countsCalls names a number of a model that follows the calls which it gets.
	countsCalls = regexp.MustCompile(`(?i)call|request|throttl|reject|refus|conflict|duplicate|lookup|quer(y|ies)|^(read|get|list|put|post|patch|update|write|delete|check|hit)s?$`)
	// chosenNumber names a number that is picked, and no amount.
	chosenNumber = regexp.MustCompile(`(?i)(port|index|ordinal|slot|time|timestamp)$|(?-i:^id|Id|ID|At)$`)
	// serial names a value that counts the changes of something.
	serial = regexp.MustCompile(`(?i)(generation|revision|version|serial|sequence|epoch)$`)
	// identifier is a word with a digit in it, as in host-12, 10.0.0.7 or a hash.
	identifier = regexp.MustCompile(`[\pL\d]*\d[\pL\d]*`)
	// drawnSuffix is the end of a name that the API server has drawn.
	drawnSuffix = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz]{5}\b`)
	stateWord   = regexp.MustCompile(`^("[A-Z][A-Za-z]*"|true|false)$`)
	numbered    = regexp.MustCompile(`[^/]*[\d*?\[\\][^/]*`)
)

func reads(operation string) bool { return readOperation.MatchString(operation) }

func withoutIdentifiers(text string) string {
	return identifier.ReplaceAllString(drawnSuffix.ReplaceAllString(text, "-0"), "0")
}

// isChosenName reports whether a child is named for something that was picked, such as a port, and not for its owner.
func isChosenName(name, owner string) bool {
	return identifier.MatchString(name) && !strings.Contains(name, owner)
}

func isTime(value string) bool {
	text, _ := strconv.Unquote(value)
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}

func isNumber(value string) bool {
	_, err := strconv.ParseFloat(value, 64)
	return err == nil
}

// PathPattern takes from the path of a call to a service what differs from one object to
// the next. The result is a pattern for path.Match.
func PathPattern(path string, request trace.Ref) string {
	parts := strings.Split(numbered.ReplaceAllString(path, "*"), "/")
	for i, part := range parts {
		if part != "" && (part == request.Name || part == request.Namespace) {
			parts[i] = "*"
		}
	}
	return strings.Join(parts, "/")
}
