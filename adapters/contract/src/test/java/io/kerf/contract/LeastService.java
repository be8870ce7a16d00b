package io.kerf.contract;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.kerf.contract.wire.AdapterGrpc;
import io.kerf.contract.wire.V1;

/** The three required calls and no other, written against the messages alone. */
public class LeastService extends AdapterGrpc.AdapterImplBase {
    public final V1.DescribeResponse.Builder vendor =
            V1.DescribeResponse.newBuilder().setVendor("acme").setPciVendorId("1234");
    public final V1.Card.Builder card =
            V1.Card.newBuilder().setUuid("ACME-1").setProductName("Small").setMemoryMib(1024);
    public final V1.ContainerEdits.Builder edits =
            V1.ContainerEdits.newBuilder().addEnv("CARD=1");

    @Override
    public void describe(V1.DescribeRequest request, StreamObserver<V1.DescribeResponse> caller) {
        reply(caller, vendor.build());
    }

    @Override
    public void inspectCard(V1.InspectCardRequest request, StreamObserver<V1.InspectCardResponse> caller) {
        if (has(request.getCard(), caller)) {
            reply(caller, V1.InspectCardResponse.newBuilder().setCard(card).build());
        }
    }

    @Override
    public void getDeviceEdits(V1.GetDeviceEditsRequest request, StreamObserver<V1.GetDeviceEditsResponse> caller) {
        if (request.getDevice().hasSlot()) {
            caller.onError(
                    Status.FAILED_PRECONDITION.withDescription("no partitions").asException());
        } else if (has(request.getDevice().getCard(), caller)) {
            reply(caller, V1.GetDeviceEditsResponse.newBuilder().setEdits(edits).build());
        }
    }

    private static boolean has(String address, StreamObserver<?> caller) {
        if (address.equals(FullAdapter.CARD.toString())) {
            return true;
        }
        Status status = address.contains(":") ? Status.NOT_FOUND : Status.INVALID_ARGUMENT;
        caller.onError(status.withDescription("no GPU " + address).asException());
        return false;
    }

    public static <T> void reply(StreamObserver<T> caller, T answer) {
        caller.onNext(answer);
        caller.onCompleted();
    }
}
