package io.kerf.contract;

import static io.kerf.contract.Dispatcher.answer;
import static java.util.Objects.requireNonNullElse;

import io.grpc.stub.StreamObserver;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.ShareLimits;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.contract.wire.AdapterGrpc;
import io.kerf.contract.wire.CardMessages;
import io.kerf.contract.wire.DeviceMessages;
import io.kerf.contract.wire.EditMessages;
import io.kerf.contract.wire.HealthMessages;
import io.kerf.contract.wire.HostMessages;
import io.kerf.contract.wire.SharingMessages;
import io.kerf.contract.wire.TelemetryMessages;
import io.kerf.contract.wire.V1;
import io.kerf.contract.wire.VendorMessages;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Turns each RPC into a call to an {@link Adapter}. */
final class AdapterService extends AdapterGrpc.AdapterImplBase {
    private final Adapter adapter;
    private final Dispatcher calls = new Dispatcher();
    private final Map<PciAddress, FaultLog> faults = new ConcurrentHashMap<>();

    AdapterService(Adapter adapter) {
        this.adapter = adapter;
    }

    @Override
    public void describe(V1.DescribeRequest request, StreamObserver<V1.DescribeResponse> caller) {
        answer(caller, () -> () -> VendorMessages.write(adapter.vendor()));
    }

    @Override
    public void inspectCard(V1.InspectCardRequest request, StreamObserver<V1.InspectCardResponse> caller) {
        onGpu(
                request.getCard(),
                caller,
                gpu -> V1.InspectCardResponse.newBuilder()
                        .setCard(CardMessages.write(adapter.inspect(gpu)))
                        .build());
    }

    @Override
    public void getDeviceEdits(V1.GetDeviceEditsRequest request, StreamObserver<V1.GetDeviceEditsResponse> caller) {
        answer(caller, () -> {
            DeviceId device = DeviceMessages.read(request.getDevice());
            return calls.onGpu(
                    device.card(),
                    () -> V1.GetDeviceEditsResponse.newBuilder()
                            .setEdits(EditMessages.write(adapter.deviceEdits(device)))
                            .build());
        });
    }

    @Override
    public void getDriverEdits(V1.GetDriverEditsRequest request, StreamObserver<V1.GetDriverEditsResponse> caller) {
        answer(
                caller,
                () -> calls.onDriver(() -> V1.GetDriverEditsResponse.newBuilder()
                        .setEdits(EditMessages.write(adapter.driverEdits()))
                        .build()));
    }

    @Override
    public void releaseDriver(V1.ReleaseDriverRequest request, StreamObserver<V1.ReleaseDriverResponse> caller) {
        answer(
                caller,
                () -> calls.alone(() -> {
                    adapter.disconnect();
                    return V1.ReleaseDriverResponse.getDefaultInstance();
                }));
    }

    @Override
    public void setPartitioned(V1.SetPartitionedRequest request, StreamObserver<V1.SetPartitionedResponse> caller) {
        onGpu(request.getCard(), caller, gpu -> {
            adapter.setPartitioned(gpu, request.getPartitioned());
            return V1.SetPartitionedResponse.getDefaultInstance();
        });
    }

    @Override
    public void setUniformPartitions(
            V1.SetUniformPartitionsRequest request, StreamObserver<V1.SetUniformPartitionsResponse> caller) {
        answer(caller, () -> {
            PciAddress gpu = PciAddress.parse(request.getCard());
            ProfileName profile = request.getProfile().isEmpty() ? null : DeviceMessages.profile(request.getProfile());
            return calls.onGpu(gpu, () -> {
                adapter.setUniformPartitions(gpu, profile);
                return V1.SetUniformPartitionsResponse.getDefaultInstance();
            });
        });
    }

    @Override
    public void createPartition(V1.CreatePartitionRequest request, StreamObserver<V1.CreatePartitionResponse> caller) {
        answer(caller, () -> {
            PciAddress gpu = PciAddress.parse(request.getCard());
            Slot slot = DeviceMessages.read(request.getSlot());
            return calls.onGpu(gpu, () -> {
                String uuid = adapter.createPartition(gpu, slot).uuid();
                return V1.CreatePartitionResponse.newBuilder()
                        .setUuid(requireNonNullElse(uuid, ""))
                        .build();
            });
        });
    }

    @Override
    public void destroyPartition(
            V1.DestroyPartitionRequest request, StreamObserver<V1.DestroyPartitionResponse> caller) {
        answer(caller, () -> {
            PciAddress gpu = PciAddress.parse(request.getCard());
            Slot slot = DeviceMessages.read(request.getSlot());
            return calls.onGpu(gpu, () -> {
                adapter.destroyPartition(gpu, slot);
                return V1.DestroyPartitionResponse.getDefaultInstance();
            });
        });
    }

    @Override
    public void getSharingSettings(
            V1.GetSharingSettingsRequest request, StreamObserver<V1.GetSharingSettingsResponse> caller) {
        answer(caller, () -> {
            DeviceName device = SharingMessages.read(request.getShared());
            Interval interval = SharingMessages.read(request.getInterval());
            return calls.onGpu(
                    device.hardware().card(),
                    () -> V1.GetSharingSettingsResponse.newBuilder()
                            .putAllSettings(adapter.sharingSettings(device, interval))
                            .build());
        });
    }

    @Override
    public void startSharing(V1.StartSharingRequest request, StreamObserver<V1.StartSharingResponse> caller) {
        answer(caller, () -> {
            DeviceName device = SharingMessages.read(request.getShared());
            Interval interval = SharingMessages.read(request.getInterval());
            return calls.onGpu(device.hardware().card(), () -> {
                adapter.startSharing(device, interval);
                return V1.StartSharingResponse.getDefaultInstance();
            });
        });
    }

    @Override
    public void openShare(V1.OpenShareRequest request, StreamObserver<V1.OpenShareResponse> caller) {
        answer(caller, () -> {
            DeviceName device = SharingMessages.read(request.getShared());
            String claim = SharingMessages.claim(request.getClaim());
            int position = SharingMessages.position(request);
            ShareLimits limits = SharingMessages.limits(request);
            return calls.onGpu(
                    device.hardware().card(),
                    () -> V1.OpenShareResponse.newBuilder()
                            .setEdits(EditMessages.write(adapter.openShare(device, claim, position, limits)))
                            .build());
        });
    }

    @Override
    public void closeShares(V1.CloseSharesRequest request, StreamObserver<V1.CloseSharesResponse> caller) {
        answer(caller, () -> {
            DeviceName device = SharingMessages.read(request.getShared());
            String claim = SharingMessages.claim(request.getClaim());
            return calls.onGpu(device.hardware().card(), () -> {
                adapter.closeShares(device, claim);
                return V1.CloseSharesResponse.getDefaultInstance();
            });
        });
    }

    @Override
    public void stopSharing(V1.StopSharingRequest request, StreamObserver<V1.StopSharingResponse> caller) {
        answer(caller, () -> {
            DeviceName device = SharingMessages.read(request.getShared());
            return calls.onGpu(device.hardware().card(), () -> {
                adapter.stopSharing(device);
                return V1.StopSharingResponse.getDefaultInstance();
            });
        });
    }

    @Override
    public void getPassthroughSettings(
            V1.GetPassthroughSettingsRequest request, StreamObserver<V1.GetPassthroughSettingsResponse> caller) {
        onGpu(
                request.getCard(),
                caller,
                gpu -> V1.GetPassthroughSettingsResponse.newBuilder()
                        .putAllSettings(adapter.passthroughSettings(gpu))
                        .build());
    }

    @Override
    public void vacateCard(V1.VacateCardRequest request, StreamObserver<V1.VacateCardResponse> caller) {
        onGpu(request.getCard(), caller, gpu -> {
            adapter.vacate(gpu);
            return V1.VacateCardResponse.getDefaultInstance();
        });
    }

    @Override
    public void restoreSettings(V1.RestoreSettingsRequest request, StreamObserver<V1.RestoreSettingsResponse> caller) {
        answer(caller, () -> {
            PciAddress gpu = PciAddress.parse(request.getCard());
            Map<String, String> settings = SharingMessages.settings(request.getSettingsMap());
            return calls.onGpu(gpu, () -> {
                adapter.restoreSettings(gpu, settings);
                return V1.RestoreSettingsResponse.getDefaultInstance();
            });
        });
    }

    @Override
    public void listFaults(V1.ListFaultsRequest request, StreamObserver<V1.ListFaultsResponse> caller) {
        answer(caller, () -> {
            PciAddress gpu = PciAddress.parse(request.getCard());
            FaultLog log = faults.computeIfAbsent(gpu, _ -> new FaultLog());
            return calls.onGpu(
                    gpu, () -> HealthMessages.write(log.answer(request.getCursor(), adapter.newFaults(gpu))));
        });
    }

    @Override
    public void diagnoseCard(V1.DiagnoseCardRequest request, StreamObserver<V1.DiagnoseCardResponse> caller) {
        onGpu(request.getCard(), caller, gpu -> HealthMessages.write(adapter.diagnose(gpu)));
    }

    @Override
    public void getTelemetry(V1.GetTelemetryRequest request, StreamObserver<V1.GetTelemetryResponse> caller) {
        answer(caller, () -> {
            PciAddress gpu = PciAddress.parse(request.getCard());
            return calls.besideGpu(gpu, () -> TelemetryMessages.write(adapter.telemetry(gpu)));
        });
    }

    @Override
    public void checkHost(V1.CheckHostRequest request, StreamObserver<V1.CheckHostResponse> caller) {
        answer(
                caller,
                () -> () -> V1.CheckHostResponse.newBuilder()
                        .addAllFindings(adapter.checkHost().stream()
                                .map(HostMessages::write)
                                .toList())
                        .build());
    }

    @Override
    public void listWaitingClients(
            V1.ListWaitingClientsRequest request, StreamObserver<V1.ListWaitingClientsResponse> caller) {
        answer(
                caller,
                () -> () -> V1.ListWaitingClientsResponse.newBuilder()
                        .addAllClients(adapter.waitingClients().stream()
                                .map(HostMessages::write)
                                .toList())
                        .build());
    }

    @Override
    public void hasPendingMode(V1.HasPendingModeRequest request, StreamObserver<V1.HasPendingModeResponse> caller) {
        onGpu(
                request.getCard(),
                caller,
                gpu -> V1.HasPendingModeResponse.newBuilder()
                        .setPending(adapter.hasPendingMode(gpu))
                        .build());
    }

    @Override
    public void switchesAtBoot(V1.SwitchesAtBootRequest request, StreamObserver<V1.SwitchesAtBootResponse> caller) {
        onGpu(
                request.getCard(),
                caller,
                gpu -> V1.SwitchesAtBootResponse.newBuilder()
                        .setSwitches(adapter.switchesAtBoot(gpu))
                        .build());
    }

    @Override
    public void setModeAtBoot(V1.SetModeAtBootRequest request, StreamObserver<V1.SetModeAtBootResponse> caller) {
        onGpu(request.getCard(), caller, gpu -> {
            adapter.setModeAtBoot(gpu, request.getPartitioned());
            return V1.SetModeAtBootResponse.getDefaultInstance();
        });
    }

    @Override
    public void getLabelDetails(V1.GetLabelDetailsRequest request, StreamObserver<V1.GetLabelDetailsResponse> caller) {
        onGpu(
                request.getCard(),
                caller,
                gpu -> V1.GetLabelDetailsResponse.newBuilder()
                        .putAllDetails(adapter.labelDetails(gpu))
                        .build());
    }

    private interface GpuCall<T> {
        T run(PciAddress gpu) throws AdapterException;
    }

    /** For a request of which only the address can be malformed. */
    private <T> void onGpu(String address, StreamObserver<T> caller, GpuCall<T> call) {
        answer(caller, () -> {
            PciAddress gpu = PciAddress.parse(address);
            return calls.onGpu(gpu, () -> call.run(gpu));
        });
    }
}
