# The lab's format in its other spelling. Two clerks compete for one order.
templates:
  customer:
    one_shot: True
    out_channels: [orders]
    init:
      send:
        channel: orders
        message: {text: ORDER, item: tea}
  clerk:
    variables:
      id: 0
      sold: nothing
    in_channels: [orders]
    out_channels: [receipts]
    rules:
      sell:
        channel: orders
        if: 'message.text == "ORDER"'
        set:
          sold: message.item
        send:
          channel: receipts
          message: {text: RECEIPT, item: self.sold, clerk: self.id}
  ledger:
    variables:
      entry: ""
    in_channels: [receipts]
    rules:
      book:
        channel: receipts
        if: 'message.clerk < 3'
        set:
          entry: message.item
matrix:
  customer: {template: customer, channels: {orders: counter}}
  first: {template: clerk, channels: {orders: counter, receipts: tray}}
  second: {template: clerk, channels: {orders: counter, receipts: tray}}
  ledger: {template: ledger, channels: {receipts: tray}}
