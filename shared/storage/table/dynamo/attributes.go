package dynamo

import (
	"fmt"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"etlog/shared/storage/table"
)

type attributes = map[string]types.AttributeValue

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

func encodeKey(key table.Key) attributes {
	return attributes{table.PartitionAttribute: text(key.Partition), table.SortAttribute: text(key.Sort)}
}

// encode must write exactly the attributes that table.Item.Size counts.
func encode(item table.Item) attributes {
	encoded := encodeKey(item.Key)
	if item.Time != "" {
		encoded[table.TimeAttribute] = text(item.Time)
	}
	if item.Version != 0 {
		encoded[table.VersionAttribute] = number(item.Version)
	}
	if len(item.Data) > 0 {
		encoded[table.DataAttribute] = &types.AttributeValueMemberB{Value: item.Data}
	}
	return encoded
}

func decode(name table.Name, encoded attributes) (table.Item, error) {
	item := table.Item{Key: table.Key{
		Table:     name,
		Partition: textOf(encoded[table.PartitionAttribute]),
		Sort:      textOf(encoded[table.SortAttribute]),
	}}
	item.Time = textOf(encoded[table.TimeAttribute])
	if data, ok := encoded[table.DataAttribute].(*types.AttributeValueMemberB); ok {
		item.Data = data.Value
	}
	if version, ok := encoded[table.VersionAttribute].(*types.AttributeValueMemberN); ok {
		var err error
		if item.Version, err = strconv.ParseInt(version.Value, 10, 64); err != nil {
			return table.Item{}, fmt.Errorf("version of item %q: %w", item.Key, err)
		}
	}
	return item, nil
}

func decodeAll(name table.Name, encoded []attributes) (items []table.Item, err error) {
	items = make([]table.Item, len(encoded))
	for i := range encoded {
		if items[i], err = decode(name, encoded[i]); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func textOf(value types.AttributeValue) string {
	if s, ok := value.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}
