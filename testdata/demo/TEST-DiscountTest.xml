<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="com.example.orders.DiscountTest" tests="3" failures="0" errors="1" skipped="0" time="0.094" timestamp="2026-03-14T08:41:07Z">
  <testcase classname="com.example.orders.DiscountTest" name="spreadsOverItems" time="0.031"/>
  <testcase classname="com.example.orders.DiscountTest" name="roundsDown" time="0.002"/>
  <testcase classname="com.example.orders.DiscountTest" name="refundsEmptyOrder" time="0.061">
    <error type="java.lang.ArithmeticException" message="/ by zero">java.lang.ArithmeticException: / by zero
	at com.example.orders.Discount.perItem(Discount.java:22)
	at com.example.orders.Refund.amount(Refund.java:35)
	at com.example.orders.DiscountTest.refundsEmptyOrder(DiscountTest.java:48)
	at java.base/java.lang.reflect.Method.invoke(Method.java:580)
</error>
  </testcase>
</testsuite>
