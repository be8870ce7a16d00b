package io.kerf.contract;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Fault;
import io.kerf.api.adapter.LabelScheme;
import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.adapter.ShareLimits;
import io.kerf.api.adapter.Telemetry;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.adapter.WaitingClient;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.host.Finding;
import io.kerf.api.host.VendorRuntime;
import io.kerf.cdi.ContainerEdits;
import io.kerf.contract.wire.CardMessages;
import io.kerf.contract.wire.DeviceMessages;
import io.kerf.contract.wire.EditMessages;
import io.kerf.contract.wire.Fields;
import io.kerf.contract.wire.HealthMessages;
import io.kerf.contract.wire.HealthMessages.Batch;
import io.kerf.contract.wire.HostMessages;
import io.kerf.contract.wire.PluginMessages;
import io.kerf.contract.wire.SharingMessages;
import io.kerf.contract.wire.TelemetryMessages;
import io.kerf.contract.wire.V1;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The adapter behind a socket. Every answer is checked before it is believed. An adapter that is dead or hung counts as
 * a driver that is unavailable, so its GPUs are withdrawn without being called unhealthy, and their pods can still end.
 */
public final class RemoteAdapter implements Adapter, AutoCloseable {
    private final VendorEntry entry;
    private final AdapterChannel link;
    private final SchemeClient schemes;
    private final Map<PciAddress, String> cursors = new ConcurrentHashMap<>();

    /** For an entry without the optional parts. */
    public RemoteAdapter(Vendor vendor, Path socket, Duration timeout) {
        this(new VendorEntry(vendor, null, null, null, false), socket, timeout);
    }

    /** Does not connect yet. A call that hangs fails within the timeout. */
    public RemoteAdapter(VendorEntry entry, Path socket, Duration timeout) {
        this.entry = entry;
        this.link = new AdapterChannel(entry.vendor(), socket, timeout);
        this.schemes = new SchemeClient(link);
    }

    @Override
    public Vendor vendor() {
        return entry.vendor();
    }

    @Override
    public Optional<VendorRuntime> containerRuntime() {
        return Optional.ofNullable(entry.containerRuntime());
    }

    @Override
    public Optional<LayoutScheme> layouts() {
        return Optional.ofNullable(entry.layoutLabel()).map(label -> new RemoteLayoutScheme(label, schemes));
    }

    @Override
    public Optional<DevicePluginScheme> devicePlugin() {
        return Optional.ofNullable(entry.devicePlugin())
                .map(names -> new RemoteDevicePluginScheme(names.configLabel(), names.rivalSockets(), schemes));
    }

    @Override
    public Optional<LabelScheme> labels() {
        return entry.nodeLabels() ? Optional.of(new RemoteLabelScheme(schemes)) : Optional.empty();
    }

    @Override
    public Card inspect(PciAddress card) throws AdapterException {
        var request =
                V1.InspectCardRequest.newBuilder().setCard(card.toString()).build();
        return link.call(
                "inspect " + card,
                stub -> CardMessages.read(card, stub.inspectCard(request).getCard()));
    }

    /** The contract has one call for both. */
    @Override
    public Card poll(PciAddress card) throws AdapterException {
        return inspect(card);
    }

    @Override
    public ContainerEdits deviceEdits(DeviceId device) throws AdapterException {
        var request = V1.GetDeviceEditsRequest.newBuilder()
                .setDevice(DeviceMessages.write(device))
                .build();
        return link.call(
                "give %s to a container".formatted(device),
                stub -> EditMessages.ofDevice(stub.getDeviceEdits(request).getEdits()));
    }

    @Override
    public ContainerEdits driverEdits() throws AdapterException {
        var request = V1.GetDriverEditsRequest.getDefaultInstance();
        return link.optional(
                "give the driver to a container",
                ContainerEdits.NONE,
                stub -> EditMessages.read(stub.getDriverEdits(request).getEdits()));
    }

    @Override
    public void setPartitioned(PciAddress card, boolean partitioned) throws AdapterException {
        var request = V1.SetPartitionedRequest.newBuilder()
                .setCard(card.toString())
                .setPartitioned(partitioned)
                .build();
        link.call("switch the mode of " + card, stub -> stub.setPartitioned(request));
    }

    @Override
    public void setUniformPartitions(PciAddress card, @Nullable ProfileName profile) throws AdapterException {
        var request = V1.SetUniformPartitionsRequest.newBuilder()
                .setCard(card.toString())
                .setProfile(profile == null ? "" : profile.toString())
                .build();
        link.call("switch the mode of " + card, stub -> stub.setUniformPartitions(request));
    }

    @Override
    public Partition createPartition(PciAddress card, Slot slot) throws AdapterException {
        var request = V1.CreatePartitionRequest.newBuilder()
                .setCard(card.toString())
                .setSlot(DeviceMessages.write(slot))
                .build();
        return link.call(
                "create %s on %s".formatted(slot, card),
                stub -> new Partition(
                        slot, Fields.uuid("uuid", stub.createPartition(request).getUuid())));
    }

    @Override
    public void destroyPartition(PciAddress card, Slot slot) throws AdapterException {
        var request = V1.DestroyPartitionRequest.newBuilder()
                .setCard(card.toString())
                .setSlot(DeviceMessages.write(slot))
                .build();
        link.call("destroy %s on %s".formatted(slot, card), stub -> stub.destroyPartition(request));
    }

    @Override
    public Map<String, String> sharingSettings(DeviceName device, @Nullable Interval interval) throws AdapterException {
        var request = V1.GetSharingSettingsRequest.newBuilder()
                .setShared(SharingMessages.write(device))
                .setInterval(SharingMessages.write(interval))
                .build();
        return link.optional(
                "read the settings of " + device,
                Map.of(),
                stub -> SharingMessages.settings(
                        stub.getSharingSettings(request).getSettingsMap()));
    }

    @Override
    public void startSharing(DeviceName device, @Nullable Interval interval) throws AdapterException {
        var request = V1.StartSharingRequest.newBuilder()
                .setShared(SharingMessages.write(device))
                .setInterval(SharingMessages.write(interval))
                .build();
        link.call("start sharing " + device, stub -> stub.startSharing(request));
    }

    @Override
    public ContainerEdits openShare(DeviceName device, String claim, int position, ShareLimits limits)
            throws AdapterException {
        var request = V1.OpenShareRequest.newBuilder()
                .setShared(SharingMessages.write(device))
                .setClaim(claim)
                .setPosition(position)
                .setComputePercent(limits.threadPercent())
                .setMemoryMib(limits.memoryMiB())
                .setShareMib(limits.shareMiB())
                .setCapped(limits.capped())
                .build();
        return link.optional(
                "open a share of " + device,
                ContainerEdits.NONE,
                stub -> EditMessages.read(stub.openShare(request).getEdits()));
    }

    @Override
    public void closeShares(DeviceName device, String claim) throws AdapterException {
        var request = V1.CloseSharesRequest.newBuilder()
                .setShared(SharingMessages.write(device))
                .setClaim(claim)
                .build();
        link.optional("close the shares of " + device, stub -> stub.closeShares(request));
    }

    @Override
    public void stopSharing(DeviceName device) throws AdapterException {
        var request = V1.StopSharingRequest.newBuilder()
                .setShared(SharingMessages.write(device))
                .build();
        link.optional("stop sharing " + device, stub -> stub.stopSharing(request));
    }

    @Override
    public Map<String, String> passthroughSettings(PciAddress card) throws AdapterException {
        var request = V1.GetPassthroughSettingsRequest.newBuilder()
                .setCard(card.toString())
                .build();
        return link.optional(
                "read the settings of " + card,
                Map.of(),
                stub -> SharingMessages.settings(
                        stub.getPassthroughSettings(request).getSettingsMap()));
    }

    @Override
    public void vacate(PciAddress card) throws AdapterException {
        var request = V1.VacateCardRequest.newBuilder().setCard(card.toString()).build();
        link.optional("vacate " + card, stub -> stub.vacateCard(request));
    }

    /** Not optional here: it is called only with settings that the adapter has asked the node to keep. */
    @Override
    public void restoreSettings(PciAddress card, Map<String, String> settings) throws AdapterException {
        var request = V1.RestoreSettingsRequest.newBuilder()
                .setCard(card.toString())
                .putAllSettings(settings)
                .build();
        link.call("restore the settings of " + card, stub -> stub.restoreSettings(request));
    }

    @Override
    public List<Fault> newFaults(PciAddress card) throws AdapterException {
        var request = V1.ListFaultsRequest.newBuilder()
                .setCard(card.toString())
                .setCursor(cursors.getOrDefault(card, ""))
                .build();
        Batch batch = link.optional(
                "read the faults of " + card,
                new Batch(List.of(), ""),
                stub -> HealthMessages.read(stub.listFaults(request)));
        cursors.put(card, batch.cursor());
        return batch.faults();
    }

    @Override
    public Diagnosis diagnose(PciAddress card) throws AdapterException {
        var request =
                V1.DiagnoseCardRequest.newBuilder().setCard(card.toString()).build();
        return link.optional(
                "read the health of " + card,
                Diagnosis.SILENT,
                stub -> HealthMessages.read(stub.diagnoseCard(request)));
    }

    @Override
    public Telemetry telemetry(PciAddress card) throws AdapterException {
        var request =
                V1.GetTelemetryRequest.newBuilder().setCard(card.toString()).build();
        return link.optional(
                "take the readings of " + card,
                Telemetry.NONE,
                stub -> TelemetryMessages.read(stub.getTelemetry(request)));
    }

    @Override
    public List<Finding> checkHost() throws AdapterException {
        var request = V1.CheckHostRequest.getDefaultInstance();
        return link.optional("check the host", List.of(), stub -> HostMessages.read(stub.checkHost(request)));
    }

    @Override
    public List<WaitingClient> waitingClients() throws AdapterException {
        var request = V1.ListWaitingClientsRequest.getDefaultInstance();
        return link.optional(
                "list the waiting clients", List.of(), stub -> HostMessages.read(stub.listWaitingClients(request)));
    }

    @Override
    public boolean hasPendingMode(PciAddress card) throws AdapterException {
        var request =
                V1.HasPendingModeRequest.newBuilder().setCard(card.toString()).build();
        return link.optional(
                "inspect " + card, false, stub -> stub.hasPendingMode(request).getPending());
    }

    @Override
    public boolean switchesAtBoot(PciAddress card) throws AdapterException {
        var request =
                V1.SwitchesAtBootRequest.newBuilder().setCard(card.toString()).build();
        return link.optional(
                "inspect " + card, false, stub -> stub.switchesAtBoot(request).getSwitches());
    }

    @Override
    public void setModeAtBoot(PciAddress card, boolean partitioned) throws AdapterException {
        var request = V1.SetModeAtBootRequest.newBuilder()
                .setCard(card.toString())
                .setPartitioned(partitioned)
                .build();
        link.call("set the mode of %s for the next boot".formatted(card), stub -> stub.setModeAtBoot(request));
    }

    @Override
    public Map<String, String> labelDetails(PciAddress card) throws AdapterException {
        var request =
                V1.GetLabelDetailsRequest.newBuilder().setCard(card.toString()).build();
        return link.optional("describe " + card, Map.of(), stub -> PluginMessages.read(stub.getLabelDetails(request)));
    }

    /**
     * An adapter that is not running holds nothing.
     *
     * @throws IllegalStateException if it may still hold the driver
     */
    @Override
    public void disconnect() {
        var request = V1.ReleaseDriverRequest.getDefaultInstance();
        try {
            link.optional("let go of the driver", stub -> stub.releaseDriver(request));
        } catch (AdapterException e) {
            if (!AdapterChannel.isDown(e)) {
                throw new IllegalStateException(e.getMessage(), e);
            }
        }
    }

    /** Closes the connection, and leaves the adapter as it is. */
    @Override
    public void close() {
        link.close();
    }
}
