package s3

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/backend"
	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/states/remote"
	"github.com/hashicorp/terraform/internal/states/statemgr"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// NewWithLockFile returns the s3 backend with the use_lockfile argument.
func NewWithLockFile() backend.Backend {
	return lockFileBackend{&Backend{}}
}

type lockFileBackend struct{ *Backend }

func (b lockFileBackend) ConfigSchema() *configschema.Block {
	schema := b.Backend.ConfigSchema()
	schema.Attributes["use_lockfile"] = &configschema.Attribute{
		Type:        cty.Bool,
		Optional:    true,
		Description: "Lock the state with an object beside it in the bucket.",
	}
	return schema
}

func (b lockFileBackend) Configure(obj cty.Value) tfdiags.Diagnostics {
	b.useLockFile = !obj.IsNull() && boolAttr(obj, "use_lockfile")
	return b.Backend.Configure(obj)
}

// lockingClient returns a workspace's client, with each lock that is configured.
func (b *Backend) lockingClient(workspace string) (remote.ClientLocker, error) {
	state, err := b.remoteClient(workspace)
	if err != nil || !b.useLockFile {
		return state, err
	}
	file := *state
	file.path += ".tflock"
	file.ddbTable = "" // the table keeps a digest of the state only
	return &lockFileClient{RemoteClient: state, file: &file}, nil
}

// lockFileClient takes the lock file and then the DynamoDB lock, if there is a
// table. Stock takes them in the same order.
type lockFileClient struct {
	*RemoteClient

	// file is a client for the lock file, which so has the state's encryption and ACL.
	file *RemoteClient
}

func (c *lockFileClient) Lock(info *statemgr.LockInfo) (string, error) {
	info.Path = c.lockPath()
	if info.ID == "" {
		info.ID = statemgr.NewLockInfo().ID
	}
	if err := c.lockFile(info); err != nil {
		return "", err
	}
	if _, err := c.RemoteClient.Lock(info); err != nil {
		if stuck := c.unlockFile(info.ID); stuck != nil {
			return "", errors.Join(err, stuck)
		}
		return "", err // as it is, since -lock-timeout waits only on a bare LockError
	}
	return info.ID, nil
}

// Unlock releases each lock that it can, since a run that was killed, or that
// was configured with only one of the two, leaves only one.
func (c *lockFileClient) Unlock(id string) error {
	return errors.Join(c.RemoteClient.Unlock(id), c.unlockFile(id))
}

// lockAttempts bounds the tries at a lock whose holders keep leaving before they can be named.
const lockAttempts = 3

func (c *lockFileClient) lockFile(info *statemgr.LockInfo) error {
	for attempt := 1; ; attempt++ {
		err := c.file.put(info.Marshal(), s3.WithAPIOptions(smithyhttp.SetHeaderValue("If-None-Match", "*")))
		if err == nil {
			return nil
		}
		err = fmt.Errorf("creating the lock file %s: %w", c.file.lockPath(), errors.Unwrap(err)) // less put's talk of state
		holder, readErr := c.holder()
		switch {
		case readErr == nil && holder.ID == info.ID:
			return nil // S3 took the request, and only its answer was lost
		case contended(err) && IsA[*s3types.NoSuchKey](readErr) && attempt < lockAttempts:
			continue
		}
		return &statemgr.LockError{Info: holder, Err: errors.Join(err, readErr)}
	}
}

// contended reports whether a conditional write lost to another.
func contended(err error) bool {
	refusal, ok := As[smithy.APIError](err)
	return ok && (refusal.ErrorCode() == "PreconditionFailed" || refusal.ErrorCode() == "ConditionalRequestConflict")
}

func (c *lockFileClient) unlockFile(id string) error {
	holder, err := c.holder()
	if err != nil {
		return &statemgr.LockError{Err: err}
	}
	if holder.ID != id {
		return &statemgr.LockError{Info: holder, Err: fmt.Errorf("lock ID %q does not match the lock file's (%q)", id, holder.ID)}
	}
	if err := c.file.Delete(); err != nil {
		return &statemgr.LockError{Info: holder, Err: fmt.Errorf("deleting the lock file %s: %w", c.file.lockPath(), err)}
	}
	return nil
}

// holder reads the lock file in one request. RemoteClient.get makes two, and
// the lock can change hands between them.
func (c *lockFileClient) holder() (*statemgr.LockInfo, error) {
	input := &s3.GetObjectInput{Bucket: aws.String(c.bucketName), Key: aws.String(c.file.path)}
	if c.serverSideEncryption && c.customerEncryptionKey != nil {
		input.SSECustomerAlgorithm = aws.String(s3EncryptionAlgorithm)
		input.SSECustomerKey = aws.String(base64.StdEncoding.EncodeToString(c.customerEncryptionKey))
		input.SSECustomerKeyMD5 = aws.String(c.getSSECustomerKeyMD5())
	}
	var info statemgr.LockInfo
	object, err := c.s3Client.GetObject(context.TODO(), input)
	if err == nil {
		defer object.Body.Close()
		err = json.NewDecoder(object.Body).Decode(&info)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the lock file %s: %w", c.file.lockPath(), err)
	}
	return &info, nil
}
