package io.kerf.controller.webhook.server;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.net.spi.InetAddressResolver;
import java.net.spi.InetAddressResolverProvider;
import java.util.stream.Stream;

/**
 * Turns reverse DNS off. The JDK's HTTPS server looks up the name of each client that connects, and where DNS is slow
 * that outlasts the webhook's timeout.
 */
public final class ForwardOnlyResolver extends InetAddressResolverProvider {
    @Override
    public InetAddressResolver get(Configuration configuration) {
        InetAddressResolver system = configuration.builtinResolver();
        return new InetAddressResolver() {
            @Override
            public Stream<InetAddress> lookupByName(String host, LookupPolicy policy) throws UnknownHostException {
                return system.lookupByName(host, policy);
            }

            @Override
            public String lookupByAddress(byte[] address) throws UnknownHostException {
                throw new UnknownHostException("reverse look-ups are off");
            }
        };
    }

    @Override
    public String name() {
        return "forward-only";
    }
}
