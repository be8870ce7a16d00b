package io.kerf.api.device;

/**
 * The GPU as sysfs shows it. Ids are hexadecimal digits in lower case.
 *
 * @param numaNode -1 where the machine does not say
 * @param pcieRoot such as {@code pci0000:17}; empty where the machine does not say
 */
public record PciInfo(
        PciAddress address, String classCode, String vendorID, String deviceID, int numaNode, String pcieRoot) {}
