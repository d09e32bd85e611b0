package etlogcdk

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"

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

// decryptTables lets DynamoDB open the tables for a role, whichever of the account's keys they have.
// Tables that a stack adopts keep their key, which need not be the one that it names.
func (e *Etlog) decryptTables() awsiam.PolicyStatement {
	var names []string
	for _, name := range table.Names {
		names = append(names, name.In(e.props.Prefix))
	}
	keys := awscdk.Stack_Of(e.scope).FormatArn(&awscdk.ArnComponents{Service: new("kms"), Resource: new("key/*")})
	statement := allow([]string{*keys}, "kms:Decrypt")
	statement.AddCondition(new("StringEquals"), map[string]any{
		"kms:ViaService": "dynamodb." + *awscdk.Aws_REGION() + ".amazonaws.com",
		"kms:EncryptionContext:aws:dynamodb:tableName": names,
	})
	return statement
}

// tableARNs lists each table's ARN, followed by suffix.
func (e *Etlog) tableARNs(suffix string) (arns []string) {
	for _, name := range table.Names {
		arns = append(arns, *e.Tables[name].TableArn()+suffix)
	}
	return arns
}
