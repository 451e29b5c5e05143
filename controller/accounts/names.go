package accounts

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// The lengths keep an AWS name within 50 characters and a pool's email within 64.
const (
	tagLength     = 10
	awsNamePrefix = 50 - 1 - tagLength
)

func tag(unique string) string {
	sum := sha256.Sum256([]byte(unique))
	return hex.EncodeToString(sum[:])[:tagLength]
}

// awsName tells this Account's request from any other's, even one of the same name.
func awsName(a *v1alpha1.Account) string {
	return a.Name[:min(len(a.Name), awsNamePrefix)] + "-" + tag(string(a.UID))
}

func taggedEmail(mailbox, tag string) string {
	return strings.Replace(mailbox, "@", "+"+tag+"@", 1)
}
