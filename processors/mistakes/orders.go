package mistakes

import (
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The topics. An order's key is its customer, and its value an amount in decimal.
const (
	Orders    = "orders"
	Receipts  = "receipts"
	Totals    = "totals"
	Changelog = "totals-changelog"
)

const group = "billing"

// Receipt is the value of the receipt for an amount.
func Receipt(amount []byte) []byte { return fmt.Appendf(nil, "paid %s", amount) }

// Add returns a total with an amount added. The first total is nil.
func Add(total, amount []byte) []byte {
	return strconv.AppendInt(nil, number(total)+number(amount), 10)
}

func number(decimal []byte) int64 {
	n, _ := strconv.ParseInt(string(decimal), 10, 64) // what is not a number counts as zero
	return n
}

func receiptFor(order *kgo.Record) *kgo.Record {
	return &kgo.Record{Topic: Receipts, Key: order.Key, Value: Receipt(order.Value)}
}
