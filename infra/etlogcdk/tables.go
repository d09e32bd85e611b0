package etlogcdk

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"

	"etlog/shared/storage/table"
)

func (e *Etlog) addTables() {
	e.Tables = map[table.Name]awsdynamodb.Table{}
	for _, name := range table.Names {
		t := awsdynamodb.NewTable(e.scope, new(string(name)), &awsdynamodb.TableProps{
			TableName:          new(name.In(e.props.Prefix)),
			PartitionKey:       text(table.PartitionAttribute),
			SortKey:            text(table.SortAttribute),
			BillingMode:        awsdynamodb.BillingMode_PAY_PER_REQUEST,
			EncryptionKey:      e.props.Key,
			DeletionProtection: new(true),
			RemovalPolicy:      keep,
			PointInTimeRecoverySpecification: &awsdynamodb.PointInTimeRecoverySpecification{
				PointInTimeRecoveryEnabled: new(true),
			},
		})
		t.AddGlobalSecondaryIndex(&awsdynamodb.GlobalSecondaryIndexProps{
			IndexName:      new(table.TimeIndex),
			PartitionKey:   text(table.PartitionAttribute),
			SortKey:        text(table.TimeAttribute),
			ProjectionType: awsdynamodb.ProjectionType_ALL,
		})
		e.Tables[name] = t
	}
}

// keep is the policy of whatever holds data: it outlives the stack.
const keep = awscdk.RemovalPolicy_RETAIN

func text(attribute string) *awsdynamodb.Attribute {
	return &awsdynamodb.Attribute{Name: &attribute, Type: awsdynamodb.AttributeType_STRING}
}

// tableARNs lists each table's ARN, followed by suffix.
func (e *Etlog) tableARNs(suffix string) (arns []string) {
	for _, name := range table.Names {
		arns = append(arns, *e.Tables[name].TableArn()+suffix)
	}
	return arns
}
