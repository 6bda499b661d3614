package io.reactorrdma.orders.stock;

import io.reactorrdma.orders.common.Common;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Import;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;

@SpringBootApplication
@EnableMethodSecurity
@Import(Common.class)
public class StockApplication {}
