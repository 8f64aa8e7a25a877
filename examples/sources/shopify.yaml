# Every variant of a Shopify shop, from the JSON that each such shop serves.
# Without `country`, Shopify converts the prices for wherever the request comes from.
start: https://shop.example/products.json?limit=250&country=US&page={page}
currency: USD # where no cookie names it
each: products
fields:
  product: title
  vendor: vendor
  tags: {jmespath: tags, many: true}
follow: # no link: the variants are inside the product
  each: variants
  fields:
    variant_id: {jmespath: id, type: int}
    variant: title
    sku: {jmespath: sku, max_null: 1}
    price: {jmespath: price, type: price, currency: {header: set-cookie.cart_currency}, required: true}
    list_price:
      jmespath: compare_at_price
      type: price
      currency: {header: set-cookie.cart_currency}
      map: {"0.00": null}
      max_null: 1
    in_stock: {jmespath: available, type: bool}
key: variant_id # variants often share a SKU
