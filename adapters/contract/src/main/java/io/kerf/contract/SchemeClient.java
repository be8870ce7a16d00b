package io.kerf.contract;

import com.google.protobuf.Message;
import io.grpc.MethodDescriptor;
import io.grpc.stub.ClientCalls;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.contract.wire.Fields;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Makes the calls that only compute. While the adapter is away, a request that it has answered before gets that answer.
 * So the node can still list the devices, to tell the kubelet that they are unhealthy.
 */
final class SchemeClient {
    /** The node repeats about half as many requests. */
    private static final int REMEMBERED = 16;

    private final AdapterChannel link;
    private final Map<Message, Message> answers = Collections.synchronizedMap(new LinkedHashMap<>(REMEMBERED, 1, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Message, Message> eldest) {
            return size() > REMEMBERED;
        }
    });

    SchemeClient(AdapterChannel link) {
        this.link = link;
    }

    /** @param reader checks the answer */
    <Q extends Message, A extends Message, T> T call(
            String operation, MethodDescriptor<Q, A> method, Q request, Class<A> type, Function<A, T> reader)
            throws AdapterException {
        try {
            return link.call(operation, stub -> {
                A answer = ClientCalls.blockingUnaryCall(stub.getChannel(), method, stub.getCallOptions(), request);
                T value = reader.apply(answer);
                answers.put(request, answer);
                return value;
            });
        } catch (AdapterException e) {
            Message earlier = answers.get(request);
            if (earlier == null || e.reason() != Reason.DRIVER_UNAVAILABLE) {
                throw e;
            }
            return reader.apply(type.cast(earlier));
        }
    }

    /** As {@link #call}, for a request that holds a user's file. */
    <Q extends Message, A extends Message, T> T read(
            String operation,
            MethodDescriptor<Q, A> method,
            Q request,
            Class<A> type,
            Function<A, String> error,
            Function<A, T> reader)
            throws InvalidFileException, AdapterException {
        if (request.getSerializedSize() > Transport.MAX_MESSAGE_BYTES) {
            throw new InvalidFileException("the file is longer than the %d bytes of a message to the adapter"
                    .formatted(Transport.MAX_MESSAGE_BYTES));
        }
        Parsed<T> parsed = call(operation, method, request, type, answer -> {
            String mistake = error.apply(answer);
            return new Parsed<>(mistake.isEmpty() ? Optional.of(reader.apply(answer)) : Optional.<T>empty(), mistake);
        });
        return parsed.value().orElseThrow(() -> new InvalidFileException(Fields.prose(parsed.error())));
    }

    private record Parsed<T>(Optional<T> value, String error) {}
}
