# Fills a page template from a table, collecting as it goes: Parser collects only when told to.
cat >page.p <<'END'
@main[]
$totals[^hash::create[]]
^for[round](1;40){
	$orders[^table::create{customer^#09amount}]
	^for[i](1;2000){^orders.append{c^eval(($i * $round) % 97)^#09^eval($i % 89)}}
	^orders.sort($orders.amount)
	^orders.menu{$totals.[$orders.customer]($totals.[$orders.customer] + $orders.amount)}
	^memory:compact[]
}
^totals.foreach[customer;total]{<li>^customer.upper[]: $total</li>}[^#0A]
END
parser3 page.p >page.html
grep -c '<li>C[0-9]*: [0-9]' page.html
cksum page.html
