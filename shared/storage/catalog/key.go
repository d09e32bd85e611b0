package catalog

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"time"

	"etlog/shared/access"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// Key describes an API key. The key itself is stored nowhere.
type Key struct {
	ID string `json:"id"`
	access.Grant
	Name    string    `json:"name,omitempty"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero" required:"false"`
}

// Expired reports whether the key no longer counts.
func (k Key) Expired() bool { return !k.Expires.IsZero() && !time.Now().Before(k.Expires) }

type storedKey struct {
	Key
	Hash string `json:"hash"`
}

// hashKey needs no salt or stretching, because a key is 128 random bits and more.
func hashKey(secret string) (id, hash string) {
	sum := sha256.Sum256([]byte(secret))
	hash = hex.EncodeToString(sum[:])
	return hash[:12], hash
}

// KeyID returns the ID of the key with this secret.
func KeyID(secret string) string {
	id, _ := hashKey(secret)
	return id
}

// KeyPrefix starts every secret, so that people and scanners can recognize one.
const KeyPrefix = "etlog_"

func keyKey(id string) table.Key {
	return table.Key{Table: table.Catalog, Partition: pack.APIKey.Partition, Sort: id}
}

// CreateKey returns a new key with the grant, name and expiry of the given one, and its secret.
func CreateKey(ctx context.Context, db table.DB, key Key) (Key, string, error) {
	secret := KeyPrefix + rand.Text()
	id, hash := hashKey(secret)
	key.ID = id
	key.Created = time.Now().UTC().Truncate(time.Second)
	kind := pack.APIKey
	if !key.Limited() && key.Expires.IsZero() { // a release that knows no limits must refuse any other
		kind = kind.At(1)
	}
	data, err := kind.Marshal(storedKey{key, hash})
	if err != nil {
		return key, "", err
	}
	return key, secret, db.Put(ctx, []table.Item{{Key: keyKey(id), Data: data}})
}

// Authenticate returns the key with a secret, or ErrNotFound. It is never cached, so revoking takes effect at once.
func Authenticate(ctx context.Context, r table.Reader, secret string) (Key, error) {
	id, hash := hashKey(secret)
	stored, err := find[storedKey](ctx, r, pack.APIKey, keyKey(id))
	if err == nil && subtle.ConstantTimeCompare([]byte(stored.Hash), []byte(hash)) != 1 {
		return Key{}, ErrNotFound
	}
	return stored.Key, err
}

// Keys lists the keys, oldest first.
func Keys(ctx context.Context, r table.Reader) ([]Key, error) {
	list := []Key{}
	all := table.Range{Table: table.Catalog, Partition: pack.APIKey.Partition, Consistent: true}
	err := table.Each(ctx, r, []table.Range{all}, func(item table.Item) (bool, error) {
		key, err := pack.Unmarshal[Key](pack.APIKey, item.Data)
		list = append(list, key)
		return true, err
	})
	slices.SortStableFunc(list, func(a, b Key) int { return a.Created.Compare(b.Created) })
	return list, err
}

// RevokeKey deletes a key, or returns ErrNotFound.
func RevokeKey(ctx context.Context, db table.DB, id string) error {
	if _, err := find[Key](ctx, db, pack.APIKey, keyKey(id)); err != nil {
		return err
	}
	return db.Delete(ctx, []table.Key{keyKey(id)})
}
