# The lab's format and nothing more. Two clerks compete for one order.
templates:
  customer:
    one_shot: True
    out_pipes: [orders]
    init:
      send:
        pipe: orders
        message: {text: ORDER, item: tea}
  clerk:
    variables:
      id: NODE_ID
      sold: nothing
    in_pipes: [orders]
    out_pipes: [receipts]
    rules:
      sell:
        pipe: orders
        if: 'message.text == "ORDER"'
        actions:
          set:
            sold: message.item
          send:
            pipe: receipts
            message: {text: RECEIPT, item: self.sold, clerk: self.id}
  ledger:
    variables:
      entry: ""
    in_pipes: [receipts]
    rules:
      book:
        pipe: receipts
        if: 'message.clerk < 3'
        actions:
          set:
            entry: message.item
matrix:
  customer: {template: customer, pipes: {orders: counter}}
  first: {template: clerk, pipes: {orders: counter, receipts: tray}}
  second: {template: clerk, pipes: {orders: counter, receipts: tray}}
  ledger: {template: ledger, pipes: {receipts: tray}}
