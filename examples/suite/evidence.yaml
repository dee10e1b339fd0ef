project: evidence-demo

rules:
  sort_order_ascending:
    url: "*/products?*sort=price-asc*"
    select: ".product .price"
    check: ascending(items.map(i, number(i.text)))
    required: true
